"""Decoding the files that people keep."""
