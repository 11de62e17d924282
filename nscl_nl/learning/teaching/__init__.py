"""Learns a word from a user's examples. `words.learn_word` is the way in."""
