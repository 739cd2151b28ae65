"""Perplexity over a text, at its switches, and within each language."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plait.lm.model import LanguageModel, Scores
from plait.lm.text import Text
from plait.lm.vocabulary import END_ID, START_ID
from plait.text.languages import language_name


@dataclass(frozen=True)
class Slice:
    scored: int
    perplexity: float | None  # none where nothing was scored


@dataclass(frozen=True)
class Perplexity:
    perplexity: float  # over the known tokens and the ends of the utterances
    tokens: int
    oov: int
    utterances: int
    switches: Slice  # the first tokens after a switch
    directions: dict[str, Slice]  # by names such as `zh>en`
    monolingual: Slice  # all other tokens
    languages: dict[str, Slice]  # those, by language
    # For each utterance: the sum of its log probabilities, and how many they are.
    sums: Scores = field(repr=False, compare=False)
    counts: NDArray[np.intp] = field(repr=False, compare=False)

    @property
    def oov_rate(self) -> float:
        return self.oov / self.tokens

    def breakdown(self) -> dict[str, Slice]:
        """The slices under headings for display, indented below those that they are part of."""
        slices = {"All": Slice(self.tokens - self.oov + self.utterances, self.perplexity)}
        if self.directions:
            slices["At switches"] = self.switches
            for direction, part in self.directions.items():
                slices[f"  {' to '.join(map(language_name, direction.split('>')))}"] = part
            slices["Within a language"] = self.monolingual
            slices |= {f"  {language_name(code)}": part for code, part in self.languages.items()}
        return slices

    def to_dict(self) -> dict[str, Any]:
        shown = asdict(self)
        del shown["sums"], shown["counts"]
        return shown | {"oov_rate": self.oov_rate}


def perplexities(models: Sequence[LanguageModel[Any]], text: Text) -> list[Perplexity]:
    """A token that any of the models does not know is left out for all, so that they compare."""
    ids_by_model = [text.ids_in(model.vocabulary) for model in models]
    pairs = list(zip(models, ids_by_model, strict=True))
    is_oov = np.any([model.vocabulary.is_unknown[ids] for model, ids in pairs], axis=0)
    return [_broken_down(model.score_ids(ids), text, is_oov) for model, ids in pairs]


def _broken_down(scores: Scores, text: Text, is_oov: NDArray[np.bool_]) -> Perplexity:
    def over(is_chosen: NDArray[np.bool_]) -> Slice:
        chosen = scores[is_chosen & ~is_oov]
        return Slice(len(chosen), float(np.exp(-chosen.mean())) if len(chosen) else None)

    labels, is_switch = text.labels, text.is_after_switch
    is_within = (text.ids > END_ID) & ~is_switch
    codes = list(enumerate(text.vocabulary.scheme.languages))
    is_scored = (text.ids != START_ID) & ~is_oov
    return Perplexity(
        perplexity=float(np.exp(-scores[is_scored].mean())),
        tokens=int(text.lengths.sum()),
        oov=int(is_oov.sum()),
        utterances=len(text.starts),
        switches=over(is_switch),
        directions={
            f"{first}>{second}": over((np.roll(labels, 1) == i) & (labels == j))
            for (i, first), (j, second) in permutations(codes, 2)
        },
        monolingual=over(is_within),
        languages={code: over(is_within & (labels == i)) for i, code in codes},
        sums=np.add.reduceat(np.where(is_scored, scores, 0), text.starts),
        counts=np.add.reduceat(is_scored.astype(np.intp), text.starts),
    )
