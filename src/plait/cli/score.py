"""plait score, and the report that `plait evaluate` prints too."""

from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli.options import Json, option, typed
from plait.cli.settings import with_keywords, with_settings
from plait.cli.terminal import emit_json, messages, show, table
from plait.scoring import api
from plait.scoring.report import ScoreReport, check_report_path
from plait.scoring.settings import ScoringSettings
from plait.scoring.speakers import SpeakerSettings
from plait.scoring.summary import (
    RECORDING_HEADINGS,
    differences,
    headlines,
    label,
    percent,
    recordings,
    span,
)
from plait.text.tokens import dropped_marks_notice

_RECORDINGS_SHOWN = 10

Side = Annotated[
    Path,
    typer.Argument(
        help="A table with id and text columns, a transcript's JSON, SegLST, RTTM, or a folder."
    ),
]
Html = Annotated[Path | None, typer.Option(help="Write a page with plots and alignments.")]


@with_settings(SpeakerSettings)
@with_settings(ScoringSettings)
@with_keywords(
    api.score,
    against=option(Path, "Compare with another system's hypotheses."),
    speakers=option(
        bool, "Pair two tables by recording, not by id, to score speakers.", "--speakers"
    ),
)
def score(
    context: typer.Context,
    reference: Side,
    hypothesis: Side,
    as_json: Json = False,
    html: Html = None,
    **settings: Any,
) -> None:
    """Measure error rates: overall, for each language, at the switches, and in who spoke."""
    check_report_path(html)
    report = api.score(reference, hypothesis, **typed(context, settings))
    print_scores(report, as_json=as_json)
    if html:
        report.write_html(html)
        messages.print(f"Wrote {html}", style="dim")


def print_scores(report: ScoreReport, *, as_json: bool) -> None:
    if as_json:
        emit_json(report.to_dict())
    else:
        show(*_sections(report))


def _sections(report: ScoreReport) -> Iterator[object]:
    totals = [(label(k), c, report.language_intervals[k]) for k, c in report.languages.items()]
    if report.has_words:
        yield table(
            ["Language", ">Tokens", ">Errors", ">Sub", ">Del", ">Ins", ">MER", ">95% interval"],
            (
                [name, c.tokens, c.errors, *astuple(c)[1:], percent(c.mer), span(interval)]
                for name, c, interval in [*totals, ("All", report.total, report.intervals["mer"])]
            ),
        )
    yield table(["Measure", ">Value", ">95% interval", ""], headlines(report))
    if report.speakers:
        by_recording = recordings(report.speakers)
        yield table(RECORDING_HEADINGS, by_recording[:_RECORDINGS_SHOWN])
        if by_recording[_RECORDINGS_SHOWN:]:
            yield f"These have most errors; --json and --html give all {len(by_recording)}."
    if rows := [
        [label(code), words.total, percent(words.value), percent(after.language_correct.value)]
        for code, after in report.after_switch_to.items()
        for words in [after.word_correct]
    ]:
        yield table(["After a switch to", ">Tokens", ">Word correct", ">Language correct"], rows)
    if commonest := report.confusions[:5]:
        pairs = (f"{c.reference or '∅'} → {c.hypothesis or '∅'} ({c.count})" for c in commonest)
        worst = (f"{row.id} ({row.errors} in {row.tokens})" for row in report.worst[:5])
        yield f"Commonest confusions: {', '.join(pairs)}\nMost errors: {', '.join(worst)}"
    reference = report.comparison.reference
    if dropped := reference.tokenizer.dropped_marks(reference.words):
        yield f"Marks {dropped_marks_notice(dropped)}"
    if lines := differences(report.differences):
        yield table(["Against the other", ">Difference", ">95% interval", ""], lines)
