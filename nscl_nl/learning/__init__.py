"""Training concepts through the executor."""
