"""The measures in words, as the terminal and the HTML report both show them."""

from collections.abc import Mapping
from typing import NamedTuple

from plait.scoring.bootstrap import Difference, Interval
from plait.scoring.counts import Score
from plait.text.languages import UNDETERMINED, language_name
from plait.types.spans import MIXED


class Line(NamedTuple):
    name: str
    value: str
    interval: str
    note: str


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def span(interval: Interval | None) -> str:
    return f"{100 * interval[0]:.1f}–{interval[1]:.1%}" if interval else ""


def label(code: str) -> str:
    return {UNDETERMINED: "Unknown", MIXED: "Mixed words"}.get(code) or language_name(code)


def headlines(score: Score) -> list[Line]:
    """Those that apply to this text."""
    switch, tokens = score.after_switch, f"of {score.total.tokens} tokens"
    embedded = " and ".join(map(label, score.embedded))
    switches = f"of {switch.word_correct.total} switches"
    rows = [
        ("MER" if score.wer is None else "MER and WER", score.mer, "mer", tokens),
        ("MER in any script", score.any_script.mer if score.any_script else None, "", tokens),
        ("CER", score.cer.value, "cer", f"of {score.cer.total} characters"),
        ("PIER", score.pier.value, "pier", f"of {score.pier.total} tokens in {embedded}"),
        ("Word correct after a switch", switch.word_correct.value, "", switches),
        ("Language correct after one", switch.language_correct.value, "", switches),
        (
            "Word-language accuracy",
            score.language_accuracy.value if len(score.languages) > 1 else None,
            "",
            f"of {score.language_accuracy.total} aligned tokens",
        ),
    ]
    return [
        Line(name, percent(value), span(score.intervals.get(key)), note)
        for name, value, key, note in rows
        if value is not None
    ]


def differences(by_measure: Mapping[str, Difference]) -> list[Line]:
    lines = []
    for name, difference in by_measure.items():
        if difference.value is None:
            continue
        interval = verdict = ""
        if difference.interval:
            low, high = difference.interval
            interval = f"{100 * low:+.1f} to {100 * high:+.1f}"
            sense = "better" if high < 0 else "worse" if low > 0 else "inconclusive"
            verdict = f"{sense}, p = {difference.p_value:.3f}"
        lines.append(Line(name.upper(), f"{100 * difference.value:+.1f} points", interval, verdict))
    return lines
