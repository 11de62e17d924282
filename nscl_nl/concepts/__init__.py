"""What words mean in a scene: the probabilities that the executor combines."""
