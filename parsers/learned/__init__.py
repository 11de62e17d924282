"""The paper's sequence-to-tree parser, which learns to read questions from their answers alone."""
