"""The program language, and English to program."""
