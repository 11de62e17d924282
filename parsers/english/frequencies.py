"""How common a word is. The lists take a while to load, so that happens only for a word outside the dictionary."""

import math

# Languages in Latin letters whose words could pass for misspelt English. Other scripts cannot.
LANGUAGES = ("es", "fr", "de", "it", "pt", "nl", "sv", "pl", "tr", "id")
ATTESTED_ZIPF = 2.0  # People do write a word that is this common: once in ten million words.


def zipf(word: str, language: str = "en") -> float:
    """The base-10 logarithm of a word's uses in a billion words. It is 0 for a word too rare to be listed."""
    from wordfreq import get_frequency_dict

    listed = get_frequency_dict(language, "best" if language == "en" else "small")
    return math.log10(listed.get(word.casefold(), 1e-9)) + 9


def foreign_zipf(word: str) -> float:
    """In the language that uses it most. These lists stop at 3."""
    return max(zipf(word, language) for language in LANGUAGES)
