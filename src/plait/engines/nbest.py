"""N-best lists: rescoring them with a second language model, ranking them, and joining them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from plait.engines import Hypothesis
from plait.lm import LanguageModel, Scores
from plait.lm.rescoring import log_probabilities
from plait.text.tagger import Tagger
from plait.types.transcript import text_of

_SECOND_PASS_SHARE = 0.5  # of the LM score


@dataclass(frozen=True)
class NbestEntry:
    """A path through a search graph, before its words have times or languages."""

    text: str
    score: float  # the weighted sum of its acoustic and LM scores


_Entry = TypeVar("_Entry", bound=NbestEntry)


def rescored(
    entries: Sequence[_Entry],
    first_pass: Scores | Sequence[float],
    model: LanguageModel[Any],
    tagger: Tagger | None,
    lm_weight: float = 1.0,
) -> list[_Entry]:
    """Interpolate each entry's `first_pass` LM score log-linearly with that of `model`."""
    second_pass = log_probabilities(model, [entry.text for entry in entries], tagger)
    gains = lm_weight * _SECOND_PASS_SHARE * (second_pass - np.asarray(first_pass))
    pairs = zip(entries, gains.tolist(), strict=True)
    return [replace(entry, score=entry.score + gain) for entry, gain in pairs]


def ranked(entries: Iterable[_Entry]) -> list[_Entry]:
    """Sort the best first. Entries that tie keep their order."""
    return sorted(entries, key=lambda entry: -entry.score)


def distinct(hypotheses: Iterable[Hypothesis], size: int) -> tuple[Hypothesis, ...]:
    """Take the first `size` hypotheses whose texts differ, and read no further."""
    by_text: dict[str, Hypothesis] = {}
    for hypothesis in hypotheses:
        by_text.setdefault(text_of(hypothesis.words), hypothesis)
        if len(by_text) >= size:
            break
    return tuple(by_text.values())


def concatenated(lists: Iterable[Sequence[Hypothesis]], size: int) -> tuple[Hypothesis, ...]:
    """Find the best ways to take one hypothesis from each list in turn. Their scores add."""
    best: tuple[Hypothesis, ...] = (Hypothesis(()),)
    for endings in lists:
        longer = (Hypothesis(a.words + b.words, a.score + b.score) for a in best for b in endings)
        best = distinct(sorted(longer, key=lambda hypothesis: -hypothesis.score), size)
    return best
