"""Scoring tokens: one Han or kana character, or one word in any other script."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

from plait.text.chinese import ChineseScript, to_script
from plait.text.words import UNSPACED

_EVENT_MARK = regex.compile(r"\[[^\[\]\n]*\]|<[^<>\n]*>")
_INVISIBLE = regex.compile(r"[\0\u200c\u200d\u2060\u00ad\ufeff]")
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED}]]"
_TOKEN = regex.compile(rf"[{UNSPACED}]|{_LETTER}+(?:'{_LETTER}+)*", regex.V1)
# Dropped without leaving a break, so that `U.S.` is `us` and `1,000` is `1000`.
_INNER_MARK = regex.compile(r"(?<=\d)[.,:](?=\d)|(?<=\b\p{Latin})\.(?=\p{Latin}\b)")


def scoring_tokens(text: str) -> list[str]:
    """Ignore case, punctuation, event marks, Unicode form and Traditional against Simplified."""
    return _TOKEN.findall(_normalised(text))


def tokens_by_word(words: Sequence[str]) -> list[list[str]]:
    """`scoring_tokens` for each of many words, in far less time."""
    lines = _normalised("\n".join(words)).split("\n") if words else []
    return [[line] if line.isascii() and line.isalnum() else _TOKEN.findall(line) for line in lines]


def without_event_marks(text: str) -> str:
    """Blank them out with hyphens, so that the words still line up with their tags."""
    if "[" not in text and "<" not in text:
        return text
    return _EVENT_MARK.sub(lambda mark: _blanked(mark[0]), text)


@lru_cache(maxsize=1000)
def _blanked(mark: str) -> str:
    return "".join(character if character.isspace() else "-" for character in mark)


def _normalised(text: str) -> str:
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold().replace("’", "'")
    text = _INNER_MARK.sub("", _EVENT_MARK.sub(" ", text))
    # Taiwan writes 著 for both of these, and no conversion can tell which is meant.
    return to_script(text, ChineseScript.SIMPLIFIED).replace("著", "着")
