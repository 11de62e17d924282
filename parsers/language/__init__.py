"""The program language: its types, its text form, and programs in plain words."""
