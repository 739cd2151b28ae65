"""The score as one HTML page that loads nothing from elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from plait.corpus.tokens import Tokens
from plait.scoring.alignment import GAP
from plait.scoring.bootstrap import Difference
from plait.scoring.comparison import Comparison
from plait.scoring.counts import Score
from plait.scoring.summary import differences, headlines, label, percent, span

GENERATOR = "plait score report"
_MAX_UTTERANCES = 300
_MAX_STEPS = 30_000  # over all the alignments that are shown


@dataclass(frozen=True)
class _Step:
    kind: str
    said: tuple[str, str]  # a token and its language; both empty for a gap
    heard: tuple[str, str]


def render(
    title: str, score: Score, found: Comparison, against: Mapping[str, Difference] | None = None
) -> str:
    import jinja2

    loaders = [jinja2.PackageLoader(f"plait.{name}", "page") for name in ("scoring", "formats")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), autoescape=True, trim_blocks=True
    )
    environment.filters.update(percent=percent, span=span, label=label)
    order = [*score.languages, *found.said.languages]
    return environment.get_template("report.html").render(
        generator=GENERATOR,
        title=title,
        score=score,
        headlines=headlines(score),
        differences=differences(against or {}),
        styles={code: f"l{order.index(code) % 6}" for code in order},
        worst=_worst(found),
        wrong=np.count_nonzero(found.errors),
    )


def worst_first(found: Comparison) -> list[int]:
    """The utterances with errors: most errors first, and of two alike, the shorter."""
    order = np.lexsort((found.said.lengths, -found.errors))
    return [int(index) for index in order[: min(_MAX_UTTERANCES, np.count_nonzero(found.errors))]]


def _worst(found: Comparison) -> list[dict[str, object]]:
    shown: list[dict[str, object]] = []
    room = _MAX_STEPS
    for index in worst_first(found):
        steps = found.steps(index)
        shown.append(
            {
                "id": found.names[index],
                "errors": found.errors[index],
                "tokens": found.said.lengths[index],
                "steps": [_step(found, *pair) for pair in steps[:room]],
                "is_cut": len(steps) > room,
            }
        )
        if (room := room - len(steps)) <= 0:
            break
    return shown


def _step(found: Comparison, said: int, heard: int) -> _Step:
    def token(tokens: Tokens, position: int) -> tuple[str, str]:
        if position == GAP:
            return "", ""
        return tokens.vocabulary[tokens.ids[position]], tokens.languages[tokens.labels[position]]

    if GAP in (said, heard):
        kind = "inserted" if said == GAP else "deleted"
    else:
        kind = "correct" if found.is_correct[said] else "substituted"
    return _Step(kind, token(found.said, said), token(found.heard, heard))
