"""The spacing rules by which words and sentences are joined into text."""

from collections.abc import Iterable

import regex

# Han and kana, with the marks that lengthen or repeat them.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ〆"
WIDE_PUNCTUATION = r"\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f"

_STARTS_TIGHT = regex.compile(rf"\p{{P}}*[{UNSPACED}{WIDE_PUNCTUATION}]")
# This matches backwards from the end of a word, which takes linear time.
_ENDS_TIGHT = regex.compile(rf"(?r)[{UNSPACED}{WIDE_PUNCTUATION}]\p{{P}}*")


def separator(before: str, after: str) -> str:
    """What goes between two words: a space, but none beside Han or kana."""
    if _ENDS_TIGHT.match(before) or (_STARTS_TIGHT.match(after) and before[-1:] not in ".,;:?!"):
        return ""
    return " "


def join_words(words: Iterable[str]) -> str:
    pieces: list[str] = []
    for word in words:
        pieces += [separator(pieces[-1], word), word] if pieces else [word]
    return "".join(pieces)


def join_sentences(sentences: Iterable[str]) -> str:
    """Full-width punctuation brings its own space."""
    return regex.sub(rf"(?<=[{WIDE_PUNCTUATION}]) ", "", " ".join(sentences))
