"""The English noun for an emoji."""

import re
import unicodedata

from nscl_nl.parsers import lexicon

# One emoji on its own. A flag, or a sequence such as "woman, joiner, rocket", means more than its parts.
_VARIANT = "[\ufe0f\U0001f3fb-\U0001f3ff]?"  # The colour form, or a skin tone.
EMOJI = re.compile(f"(?<!\u200d)([\u2600-\u27bf\U0001f300-\U0001faff])(?!{_VARIANT}\u200d){_VARIANT}")
LONGEST_EMOJI_NAME = 3  # In words. Longer names describe the drawing: "smiling face with heart-shaped eyes".


def emoji_noun(character: str) -> str | None:
    """The thing that an emoji shows, where its Unicode name is a plain noun: "DOG FACE", "SLICE OF PIZZA"."""
    name = unicodedata.name(character, "").lower().removesuffix(" face").rpartition(" of ")[2]
    words = name.split()
    is_short = 0 < len(words) <= LONGEST_EMOJI_NAME and "with" not in words
    is_drawing = any(word in ("face", "sign", "symbol", "mark", "heart") for word in words)
    return name if is_short and not is_drawing and lexicon.senses(words[-1]) else None
