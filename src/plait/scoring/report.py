"""The result of scoring, and its HTML page, which loads nothing from elsewhere."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plait.corpus.tokens import Tokens
from plait.errors import FileError, UsageError
from plait.files import check_outputs, is_occupied, write_text
from plait.scoring import summary
from plait.scoring.alignment import GAP
from plait.scoring.bootstrap import Difference
from plait.scoring.comparison import Comparison
from plait.scoring.counts import Score

GENERATOR = "plait score report"
_MAX_UTTERANCES = 300
_MAX_STEPS = 30_000  # over all the alignments that are shown


class UtteranceErrors(NamedTuple):
    position: int  # among the references
    id: str
    errors: int
    tokens: int


@dataclass(frozen=True, kw_only=True)
class ScoreReport(Score):
    """A score with the alignment that it was read from, and any paired comparison."""

    title: str = field(compare=False)
    comparison: Comparison = field(compare=False, repr=False)
    against: Score | None  # the other system's
    differences: Mapping[str, Difference]  # from the other system, for `mer`, `pier` and so on

    @property
    def has_words(self) -> bool:
        """Whether any text was scored, and not only turns."""
        return bool(self.utterances or not self.speakers)

    @property
    def worst(self) -> list[UtteranceErrors]:
        """Up to 300 utterances with errors: most errors first, and of two alike, the shorter."""
        ids, errors = self.comparison.utterance_ids, self.comparison.errors
        lengths = self.comparison.reference.lengths
        order = np.lexsort((lengths, -errors))[: min(_MAX_UTTERANCES, np.count_nonzero(errors))]
        return [UtteranceErrors(i, ids[i], int(errors[i]), int(lengths[i])) for i in order.tolist()]

    def to_dict(self) -> dict[str, Any]:
        """What `plait score --json` prints."""
        if self.against is None:
            return super().to_dict()
        differences = {name: difference.to_dict() for name, difference in self.differences.items()}
        return super().to_dict() | {"against": self.against.to_dict(), "difference": differences}

    def write_html(self, path: str | PathLike[str]) -> None:
        """Write a page with plots and alignments. It replaces no file but an earlier report."""
        check_report_path(Path(path))
        write_text(Path(path), _render(self))


def check_report_path(path: Path | None) -> None:
    """Refuse, before any work is done, a path that `write_html` would refuse."""
    if path is None:
        return
    if is_occupied(path) and not _is_report(path):
        raise UsageError(f"{path}: exists, and only an earlier report is replaced")
    check_outputs([path], overwrite=True)


def _is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return GENERATOR.encode() in file.read(500)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error


class _AlignedPair(NamedTuple):
    kind: str
    reference: tuple[str, str]  # a token and its language; both empty for a gap
    hypothesis: tuple[str, str]


def _render(report: ScoreReport) -> str:
    import jinja2

    loaders = [jinja2.PackageLoader(f"plait.{name}", "page") for name in ("scoring", "formats")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), autoescape=True, trim_blocks=True
    )
    environment.filters.update(percent=summary.percent, span=summary.span, label=summary.label)
    order = [*report.languages, *report.comparison.reference.languages]
    return environment.get_template("report.html").render(
        generator=GENERATOR,
        title=report.title,
        score=report,
        headlines=summary.headlines(report),
        recordings=summary.recordings(report.speakers) if report.speakers else [],
        recording_headings=[heading.lstrip(">") for heading in summary.RECORDING_HEADINGS],
        differences=summary.differences(report.differences),
        styles={code: f"l{order.index(code) % 6}" for code in order},
        worst=list(_alignments(report)),
        wrong=np.count_nonzero(report.comparison.errors),
    )


def _alignments(report: ScoreReport) -> Iterator[dict[str, object]]:
    room = _MAX_STEPS
    for utterance in report.worst:
        steps = report.comparison.steps(utterance.position)
        shown = [_pair(report.comparison, *step) for step in steps[:room]]
        yield utterance._asdict() | {"steps": shown, "is_cut": len(steps) > room}
        if (room := room - len(steps)) <= 0:
            break


def _pair(comparison: Comparison, in_reference: int, in_hypothesis: int) -> _AlignedPair:
    def token(tokens: Tokens, position: int) -> tuple[str, str]:
        if position == GAP:
            return "", ""
        return tokens.vocabulary[tokens.ids[position]], tokens.languages[tokens.labels[position]]

    if GAP in (in_reference, in_hypothesis):
        kind = "inserted" if in_reference == GAP else "deleted"
    else:
        kind = "correct" if comparison.is_correct[in_reference] else "substituted"
    return _AlignedPair(
        kind, token(comparison.reference, in_reference), token(comparison.hypothesis, in_hypothesis)
    )
