"""The command line, and the tuning of a process that runs nothing else."""
