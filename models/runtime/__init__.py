"""Saving and opening models, and running them on devices, in processes and on clusters."""
