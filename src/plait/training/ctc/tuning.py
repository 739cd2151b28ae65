"""Choose the subword language model and the weights of CTC's beam search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from plait.engines.ctc.acoustic import CtcFrames
from plait.engines.ctc.folder import CtcWeights
from plait.engines.ctc.search import Search
from plait.lm import LanguageModel
from plait.lm.vocabulary import Scheme, Units
from plait.scoring.tuning import Trial
from plait.training.ctc.data import CtcData
from plait.training.finishing import DevSample
from plait.training.language_models import language_model
from plait.types.progress import OnProgress

_LM_SHAPES = ((1500, 3), (4000, 3), (500, 4))  # subwords and order, likeliest first
_VALUES = {
    "lm": (0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0, 1.3),
    "word_bonus": (-2.0, -1.0, 0.0, 1.0, 2.0, 3.0),
    "blank_penalty": (-1.0, -0.5, 0.0, 0.5, 1.0, 2.0),
    "language": (0.0, 0.1, 0.3, 0.6),
}
# Each weight in turn, then the other language models, then the weights that depend on those.
_STEPS = (*_VALUES, None, "lm", "word_bonus")


@dataclass(frozen=True)
class SearchCandidate:
    lm: LanguageModel[Any]
    search: Search
    weights: CtcWeights

    def with_weight(self, name: str, value: float) -> "SearchCandidate":
        return replace(self, weights=self.weights.model_copy(update={name: value}))

    def directions(self, name: str) -> Iterator[list["SearchCandidate"]]:
        """Yield the candidates with higher values of one weight, and then those with lower ones."""
        values = _VALUES[name]
        index = values.index(getattr(self.weights, name))
        for direction in (values[index + 1 :], values[:index][::-1]):
            yield [self.with_weight(name, value) for value in direction]


def tune_search(
    data: CtcData,
    dev: DevSample,
    frames: Sequence[CtcFrames],
    texts: Sequence[Path],
    earlier: LanguageModel[Any] | None,
    deadline: float,
    on_progress: OnProgress,
) -> Trial[SearchCandidate, list[str]]:
    """Tune by coordinate descent, for as long as time allows. `frames` are those of `dev`."""
    corpus = data.corpus

    def build(pieces: int, order: int, weights: CtcWeights) -> SearchCandidate:
        lm = language_model(
            corpus, Scheme(corpus.languages, Units.SUBWORDS), texts, order, pieces, earlier
        )
        return SearchCandidate(lm, Search(data.alphabet, corpus.languages, lm), weights)

    def decode(candidate: SearchCandidate) -> list[str]:
        return [candidate.search.best(scores, candidate.weights) for scores in frames]

    tuner = dev.tuner(decode, deadline)
    tuner.attempt(build(*_LM_SHAPES[0], CtcWeights()))
    for count, name in enumerate(_STEPS):
        on_progress("Tuning the search", count / len(_STEPS))
        if name:
            tuner.line_search(*tuner.best.candidate.directions(name))
        elif not earlier:  # whose subwords stay
            weights = tuner.best.candidate.weights
            tuner.grid_search(build(*shape, weights) for shape in _LM_SHAPES[1:])
    tuner.attempt(tuner.best.candidate.with_weight("lm", 0.0))
    return tuner.best
