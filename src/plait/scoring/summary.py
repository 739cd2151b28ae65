"""The measures in words, as the terminal and the HTML report both show them."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from plait.scoring.bootstrap import Difference, Interval
from plait.scoring.counts import Score
from plait.scoring.der import DiarizationErrors
from plait.scoring.speaker_counts import SpeakerScore
from plait.text.languages import UNDETERMINED, language_name
from plait.types.spans import MIXED

RECORDING_HEADINGS = [
    *("Recording", ">Speakers", ">Found", ">DER"),
    *(">Missed", ">False alarm", ">Confusion", ">cpMER"),
]

_Row = tuple[str, float | None, str, str]  # a name, a value, the key of its interval, and a note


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
    rows: list[_Row] = [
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
        *(_speaker_rows(score.speakers) if score.speakers else ()),
    ]
    return [
        Line(name, percent(value), span(score.intervals.get(key)), note)
        for name, value, key, note in rows
        if value is not None
    ]


def _speaker_rows(score: SpeakerScore) -> list[_Row]:
    times, words = score.diarization, score.concatenated
    return [
        ("DER", times.der, "der", f"of {times.speech:.1f} s; collar ±{score.collar:g} s"),
        ("Missed speech", times.share(times.missed), "", ""),
        ("False alarm", times.share(times.false_alarm), "", ""),
        ("Speaker confusion", times.share(times.confusion), "", ""),
        ("cpMER", words.mer, "cpmer", f"of {words.tokens} tokens"),
    ]


def recordings(score: SpeakerScore) -> list[list[object]]:
    """A row of `RECORDING_HEADINGS` for each recording, those with most errors first."""

    def severity(name: str) -> tuple[float, ...]:
        return tuple(side[name].errors.errors if name in side else 0 for side in sides)

    def row(name: str) -> list[object]:
        turns, words = score.turns.get(name), score.words.get(name)
        counted = turns or score.words[name]
        times = turns.errors if turns else DiarizationErrors()
        seconds = times.errors, times.missed, times.false_alarm, times.confusion
        rates = *map(times.share, seconds), words.errors.mer if words else None
        return [name, counted.reference_speakers, counted.hypothesis_speakers, *map(percent, rates)]

    sides = score.turns, score.words
    return list(map(row, sorted(dict.fromkeys(chain(*sides)), key=severity, reverse=True)))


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
        title = name.upper().replace("CPMER", "cpMER")
        lines.append(Line(title, f"{100 * difference.value:+.1f} points", interval, verdict))
    return lines
