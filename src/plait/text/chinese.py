"""Simplified and Traditional characters, and full-width punctuation."""

from enum import StrEnum
from functools import cache

import opencc
import regex

_FULL_WIDTH = str.maketrans(",.?!:;", "，。？！：；")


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


def widen_punctuation(text: str) -> str:
    return regex.sub(r"(?<=\p{Han})[,.?!:;](?!\.)", lambda m: m[0].translate(_FULL_WIDTH), text)


@cache
def _converter(direction: str) -> opencc.OpenCC:
    return opencc.OpenCC(direction)
