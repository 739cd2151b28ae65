"""The notations in a manifest's cells: times, channels, language tags and spans."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from plait.text.languages import UNDETERMINED, find_language, language_codes
from plait.types.spans import MIXED, Span

NEUTRAL = "-"

_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d(?:\.\d+)?)")
_THOUSANDS_MARK = re.compile(r"(?<=\d)(?:,(?=\d{3}\.)|\.(?=\d{3},)| (?=\d{3}\b))")
_CHANNEL = re.compile(r"0*([1-9]\d{0,3})(?:[.,]0+)?")  # pandas writes 1.0 beside empty cells


def parse_seconds(cell: str) -> float:
    """Parse a time such as `3.25`, `3,25`, `1,203.25` or `0:00:03.25`."""
    number = _THOUSANDS_MARK.sub("", unicodedata.normalize("NFKC", cell)).replace(",", ".")
    if clock := _CLOCK.fullmatch(number):
        return round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3]), 9)
    try:
        seconds = float(number)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ValueError(f"{cell!r} is not a time; write seconds, such as 3.25")
    return seconds


def parse_channel(cell: str) -> int:
    if not (match := _CHANNEL.fullmatch(cell)):
        raise ValueError(f"{cell!r} is not a channel; they count from 1")
    return int(match[1])


def parse_tags(cell: str) -> tuple[str, ...]:
    return tuple(map(parse_tag, cell.split()))


@cache
def parse_tag(name: str) -> str:
    """A word that is given two languages, as by `es+qu`, is mixed."""
    if name.lower() in (NEUTRAL, UNDETERMINED):
        return NEUTRAL
    if name.lower() == MIXED or len(language_codes(name)) > 1:
        return MIXED
    return find_language(name).code


def parse_spans(cell: str) -> tuple[Span, ...]:
    return tuple(map(_span, cell.split()))


def render_spans(spans: Sequence[Span]) -> str:
    return " ".join(f"{span.start:.3f}-{span.end:.3f}:{span.language}" for span in spans)


def _span(cell: str) -> Span:
    times, _, language = cell.rpartition(":")
    start, _, end = times.partition("-")
    if not (language and end):
        raise ValueError(f"{cell!r} is not a span; write them as 0.00-3.20:en")
    return Span(parse_seconds(start), parse_seconds(end), find_language(language).code)
