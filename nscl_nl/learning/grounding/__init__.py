"""Fits the search half of the shipped concepts, on labelled photos."""
