"""Simplified and Traditional characters, and full-width punctuation."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache

import opencc
import regex

from plait.types.spacing import UNSPACED

_WIDE = str.maketrans(",.?!:;", "，。？！：；")
_CANTONESE = "吓晒着"  # particles, which a converter takes for Simplified forms of other words
_NARROW = {wide: narrow for narrow, wide in _WIDE.items()}


class ChineseScript(StrEnum):
    SIMPLIFIED = "simplified"
    TRADITIONAL = "traditional"


HAN_SCRIPTS = {"Hans": ChineseScript.SIMPLIFIED, "Hant": ChineseScript.TRADITIONAL}


def to_script(text: str, script: ChineseScript) -> str:
    """Rewrite Han in one script. Whisper mixes the two, even inside a sentence."""
    if not regex.search(r"\p{Han}", text):
        return text
    simplified: str = _converter("t2s").convert(text)
    if script == ChineseScript.SIMPLIFIED:
        return simplified
    return str(_converter("s2tw").convert(simplified))


def kept_traditional(text: str) -> str:
    """Rewrite only Simplified text. A round trip would turn Cantonese 係 into 系."""
    converted: str = _converter("s2tw").convert(text)
    if len(converted) != len(text):
        return converted
    pairs = list(zip(text, converted, strict=True))
    # Hong Kong's character set has the variants that Cantonese uses, and few Simplified forms.
    if all(old == new or old.encode("big5hkscs", "ignore") for old, new in pairs):
        return text
    return "".join(old if old in _CANTONESE else new for old, new in pairs)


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
