"""How text is to be displayed: its base direction, and the BCP 47 tag of its language."""

import regex

from plait.types.transcript import Word

# Character classes, for patterns with the flag V1.
RTL_LETTER = r"[[\p{Bidi_Class=R}\p{Bidi_Class=AL}]&&\p{L}]"
LTR_LETTER = r"[\p{Bidi_Class=L}&&\p{L}]"
LRM, RLM = "\u200e", "\u200f"  # invisible, but with the direction of a letter
ROMANISED = "-Latn"  # ends the tag of a language that is written in Latin letters

_RTL = regex.compile(RTL_LETTER, regex.V1)
_LTR = regex.compile(LTR_LETTER, regex.V1)


def is_right_to_left(text: str) -> bool:
    """Whether a sentence's matrix language, the one that gives its grammar, runs right to left.

    Unicode goes by the first letter, which is wrong where a sentence opens with an embedded word.
    Arabic, Urdu and their like take in many English or French words and lend few, so a third of
    the words is enough. Letters count and not labels, as romanised Urdu runs left to right.
    """
    if not has_right_to_left(text):
        return False
    words = text.split()
    right_to_left = sum(map(has_right_to_left, words))
    left_to_right = sum(1 for word in words if _LTR.search(word) and not has_right_to_left(word))
    return 2 * right_to_left >= left_to_right


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RTL.search(text))


def direction(text: str) -> str:
    """The value of HTML's `dir` for a sentence."""
    return "rtl" if is_right_to_left(text) else "ltr"


def language_tag(word: Word) -> str:
    """A word's language, with the script if it is romanised: `hi-Latn`."""
    # An English word has a `native` too, where only its punctuation or its capital has changed.
    is_romanised = any(letter.isalpha() and not letter.isascii() for letter in word.native or "")
    return word.language + ROMANISED if is_romanised else word.language
