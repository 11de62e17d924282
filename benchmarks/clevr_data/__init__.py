"""The CLEVR training set that the benchmark makes, and the truth that it measures against."""
