"""How the run went: errors before and after, and the learning curves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from plait.files import write_text
from plait.scoring.counts import Counts

_WIDTH, _HEIGHT, _MARGIN = 360, 220, 45


class Point(BaseModel):
    """On the learning curve."""

    minutes: float
    epochs: float
    loss: float  # for each letter, since the last point
    dev_cer: float  # greedy


class Decoding(BaseModel):
    """On the development utterances that the search was tuned on."""

    utterances: int
    greedy_mer: float | None
    mer: float | None
    cer: float | None


class Comparison(BaseModel):
    """Errors by language, on some of the development utterances."""

    utterances: int
    before: dict[str, Counts] | None  # none if the base model cannot transcribe
    after: dict[str, Counts]

    @property
    def worse(self) -> list[str]:
        before = self.before or {}
        known = ((code, own) for code, own in self.after.items() if own.tokens and code in before)
        return [code for code, own in known if own.errors > before[code].errors]


class Report(BaseModel):
    version: int = 1
    base: str
    minutes: float
    curve: list[Point]
    decoding: Decoding
    comparison: Comparison
    left_out: dict[str, list[str]]

    def save(self, folder: Path) -> None:
        write_text(folder / "report.json", self.model_dump_json(indent=2) + "\n")
        write_text(folder / "curves.svg", _curves(self.curve))


def _curves(points: Sequence[Point]) -> str:
    minutes = [point.minutes for point in points]
    panels = [
        _panel("Training loss for each letter", minutes, [point.loss for point in points], ".2f"),
        _panel("Development CER, greedy", minutes, [point.dev_cer for point in points], ".1%"),
    ]
    body = "".join(
        f'<g transform="translate({n * _WIDTH})">{own}</g>' for n, own in enumerate(panels)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * _WIDTH}" height="{_HEIGHT}" '
        'font-family="sans-serif" font-size="10" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="white"/>{body}</svg>\n'
    )


def _panel(title: str, minutes: list[float], values: list[float], form: str) -> str:
    floor, right = _HEIGHT - _MARGIN, _WIDTH - _MARGIN / 2
    xs = np.interp(minutes, [0, max(minutes)], [_MARGIN / 2, right])
    ys = np.interp(values, [0, max(*values, 1e-9)], [floor, _MARGIN])
    line = " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True))
    marks = "".join(
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="#0072b2"/>'
        f'<text x="{x:.0f}" y="{y - 8:.0f}">{value:{form}}</text>'
        f'<text x="{x:.0f}" y="{floor + 14}">{minute:.3g}</text>'
        for x, y, value, minute in zip(xs, ys, values, minutes, strict=True)
    )
    return (
        f'<text x="{_WIDTH / 2}" y="18" font-size="13">{title}</text>'
        f'<text x="{_WIDTH / 2}" y="{floor + 30}">minutes</text>'
        f'<path d="M{_MARGIN / 2} {floor}H{right}" stroke="#888"/>'
        f'<polyline points="{line}" fill="none" stroke="#0072b2"/>{marks}'
    )
