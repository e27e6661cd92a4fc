"""Fine-tuning: goes on training a saved model, on a small corpus of a new domain."""
