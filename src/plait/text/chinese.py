"""Simplified and Traditional characters, and full-width punctuation."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache

import opencc
import regex

from plait.types.spacing import UNSPACED

_WIDE = str.maketrans(",.?!:;", "，。？！：；")
_NARROW = {wide: narrow for narrow, wide in _WIDE.items()}


class ChineseScript(StrEnum):
    SIMPLIFIED = "simplified"
    TRADITIONAL = "traditional"


def to_script(text: str, script: ChineseScript) -> str:
    """Rewrite Han in one script. Whisper mixes the two, even inside a sentence."""
    if not regex.search(r"\p{Han}", text):
        return text
    simplified: str = _converter("t2s").convert(text)
    if script == ChineseScript.SIMPLIFIED:
        return simplified
    return str(_converter("s2tw").convert(simplified))


def fit_punctuation(words: Sequence[str]) -> list[str]:
    """Give a sentence full-width marks beside Han, and ordinary ones if it has no Han at all."""
    if not regex.search(f"[{UNSPACED}]", "".join(words)):
        return [word.translate(_NARROW) for word in words]
    return [
        regex.sub(r"(?<!\.)[,.?!:;]$", lambda mark: mark[0].translate(_WIDE), word)
        if regex.search(r"\p{Han}", word[-2:] + following[:1])
        else word
        for word, following in zip(words, [*words[1:], ""], strict=True)
    ]


@cache
def _converter(direction: str) -> opencc.OpenCC:
    return opencc.OpenCC(direction)
