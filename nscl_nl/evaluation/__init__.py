"""Evaluation on files of questions, multiple-choice or open-ended."""
