"""Scoring tokens: one Han or kana character, or one word in any other script."""

import unicodedata

import regex

from plait.text.chinese import ChineseScript, to_script
from plait.text.words import UNSPACED

_EVENT_MARK = regex.compile(r"\[[^\[\]]*\]|<[^<>]*>")
_INVISIBLE = regex.compile(r"[\u200c\u200d\u2060\u00ad\ufeff]")
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED}]]"
_TOKEN = regex.compile(rf"[{UNSPACED}]|{_LETTER}+(?:'{_LETTER}+)*", regex.V1)
# Dropped without leaving a break, so that `U.S.` is `us` and `1,000` is `1000`.
_INNER_MARK = regex.compile(r"(?<=\d)[.,:](?=\d)|(?<=\b\p{Latin})\.(?=\p{Latin}\b)")


def scoring_tokens(text: str) -> list[str]:
    """Ignore case, punctuation, event marks, Unicode form and Traditional against Simplified."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold().replace("’", "'")
    text = _INNER_MARK.sub("", _EVENT_MARK.sub(" ", text))
    # Taiwan writes 著 for both of these, and no conversion can tell which is meant.
    return _TOKEN.findall(to_script(text, ChineseScript.SIMPLIFIED).replace("著", "着"))
