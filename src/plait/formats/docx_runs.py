"""Paragraphs of WordprocessingML, with the properties by which Word sets and checks each script.

Word keeps three languages and fonts for a run: one for East Asian scripts, one for complex
scripts such as Arabic and Devanagari, and one for the rest. It does not find a run's direction
from its letters, and takes spaces and punctuation to run as their run does.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from plait.formats.xml import escaped
from plait.types.writing import LTR_LETTER, RTL_LETTER, has_right_to_left

EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Bopomofo}\p{Yi}]")
# From Hebrew to Myanmar, then Khmer and Mongolian, and Arabic's presentation forms.
COMPLEX = regex.compile(r"[\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]")
# A stretch that runs against its paragraph, from its first letter to its last letter or digit.
_AGAINST_RTL = regex.compile(
    rf"{LTR_LETTER}(?:[^{RTL_LETTER}]*[{LTR_LETTER}\p{{Nd}}])?[\p{{M}}+#%]*", regex.V1
)
_AGAINST_LTR = regex.compile(rf"{RTL_LETTER}(?:[^{LTR_LETTER}]*{RTL_LETTER})?\p{{M}}*", regex.V1)


class StyledText(NamedTuple):
    text: str
    locale: str | None = None
    style: str | None = None  # the id of a character style
    is_highlighted: bool = False


def paragraph_xml(style: str, texts: Sequence[StyledText], is_rtl: bool = False) -> str:
    runs = "".join(
        f"<w:r><w:rPr>{_properties(*styled[1:], _script_class(text), is_run_rtl)}</w:rPr>"
        f'<w:t xml:space="preserve">{escaped(text)}</w:t></w:r>'
        for text, styled, is_run_rtl in _directional_runs(texts, is_rtl)
    )
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{"<w:bidi/>" * is_rtl}</w:pPr>{runs}</w:p>'


def _directional_runs(
    texts: Sequence[StyledText], is_rtl: bool
) -> Iterator[tuple[str, StyledText, bool]]:
    """Cut the texts where the direction changes, and say of each piece if it runs right to left."""
    whole = "".join(styled.text for styled in texts)
    against = _AGAINST_RTL if is_rtl else _AGAINST_LTR
    stretches = against.finditer(whole) if is_rtl or has_right_to_left(whole) else ()
    turns = iter([edge for stretch in stretches for edge in stretch.span()])
    start, turn = 0, next(turns, len(whole))
    for styled in texts:
        end = start + len(styled.text)
        while start < end:
            if start == turn:
                is_rtl, turn = not is_rtl, next(turns, len(whole))
                continue
            yield whole[start : min(turn, end)], styled, is_rtl
            start = min(turn, end)


def _script_class(text: str) -> str | None:
    """The attribute of `w:lang` that Word reads for this text, unless it is `w:val`."""
    if text.isascii():
        return None
    return "eastAsia" if EAST_ASIAN.search(text) else "bidi" if COMPLEX.search(text) else None


@lru_cache(maxsize=1024)
def _properties(
    locale: str | None,
    style: str | None,
    is_highlighted: bool,
    script_class: str | None,
    is_rtl: bool,
) -> str:
    """They are in the order that the schema demands."""
    attributes = "".join(f' w:{name}="{locale}"' for name in ("val", script_class) if name)
    properties = {
        f'<w:rStyle w:val="{style}"/>': style,
        '<w:rFonts w:hint="eastAsia"/>': script_class == "eastAsia",
        "<w:noProof/>": not locale,
        '<w:highlight w:val="yellow"/>': is_highlighted,
        "<w:rtl/>": is_rtl,
        "<w:cs/>": script_class == "bidi" and not is_rtl,
        f"<w:lang{attributes}/>": locale,
    }
    return "".join(element for element, applies in properties.items() if applies)
