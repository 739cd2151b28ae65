"""Read Praat's TextGrids, long or short.

Both are one sequence of strings, numbers and flags; all else is a comment. They give their own
counts, so a file that is cut short is refused. (praatio would return the intervals that it has.)
"""

import re
from collections.abc import Iterator

from plait.corpus.exchange.tiers import Annotated, Interval, Tier

_TOKEN = re.compile(r'"(?:[^"]++|"")*+"|!.*|[^\s=]+')
_NUMBER = re.compile(r"[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?")


def parse_textgrid(text: str) -> Annotated:
    values = _values(text)
    if not (str(next(values, "")).startswith("ooTextFile") and next(values, "") == "TextGrid"):
        raise ValueError("not a TextGrid in one of Praat's text formats")

    def take(*kinds: type) -> list[str | float]:
        taken = [next(values, None) for _ in kinds]
        if not all(map(isinstance, taken, kinds)):
            raise ValueError("this TextGrid is damaged or cut short")
        return [value for value in taken if value is not None]

    tiers = []
    _, duration, count = map(float, take(float, float, float))
    for _ in range(int(count)):
        kind, name, _, _, size = take(str, str, float, float, float)
        shape = (float, float, str) if kind == "IntervalTier" else (float, str)
        entries = [take(*shape) for _ in range(int(size))]
        if kind == "IntervalTier":
            intervals = (Interval(float(a), float(b), str(c).strip()) for a, b, c in entries)
            tiers.append(Tier(str(name), "", [interval for interval in intervals if interval.text]))
    if next(values, None) is not None:
        raise ValueError("this TextGrid holds more than its sizes say")
    return Annotated(tiers, duration=duration)


def _values(text: str) -> Iterator[str | float]:
    for token in _TOKEN.findall(text):
        if len(token) > 1 and token[0] == token[-1] == '"':
            yield token[1:-1].replace('""', '"')
        elif _NUMBER.fullmatch(token) and abs(float(token)) < float("inf"):
            yield float(token)
