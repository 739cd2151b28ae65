"""Learning curves, and their plot as SVG."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from rapidfuzz.distance import Levenshtein

from plait.engines.ctc.alphabet import transcription
from plait.text.tokens import Tokenizer

_WIDTH, _HEIGHT, _MARGIN = 360, 220, 45


class CurvePoint(BaseModel):
    minutes: float
    epochs: float
    loss: float  # for each target token, since the last point
    dev_cer: float  # with greedy decoding


def character_error_rate(
    references: Sequence[str], hypotheses: Sequence[str], tokenizer: Tokenizer
) -> float:
    """Return the edit distance over the length, without case or punctuation but with spaces."""
    truths, guesses = (
        [transcription(t, tokenizer) for t in side] for side in (references, hypotheses)
    )
    return sum(map(Levenshtein.distance, truths, guesses)) / sum(map(len, truths))


def plot_curves(points: Sequence[CurvePoint]) -> str:
    minutes = [point.minutes for point in points]
    panels = [
        _panel("Training loss for each token", minutes, [point.loss for point in points], ".2f"),
        _panel("Development CER, greedy", minutes, [point.dev_cer for point in points], ".1%"),
    ]
    body = "".join(
        f'<g transform="translate({n * _WIDTH})">{panel}</g>' for n, panel in enumerate(panels)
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
