"""Builds the training and benchmark folders from the public sets' own files. See docs/data.md."""
