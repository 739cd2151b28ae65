"""Choose among a recognizer's candidates with a language model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plait.corpus.manifest import Utterance
from plait.lm import LanguageModel, Scores
from plait.lm.reading import as_text
from plait.lm.vocabulary import END_ID, START_ID

DEFAULT_WEIGHT = 0.3
# Models differ widely in what they leave to `<unk>`. Here an unknown word is one among this many
# for each word that the model knows.
_UNKNOWN_WORDS = 20


@dataclass(frozen=True)
class Rescorer:
    model: LanguageModel[Any] = field(repr=False)
    weight: float = DEFAULT_WEIGHT
    identity: str = ""  # tells one model's file from another's, for resuming

    def choose(self, texts: Sequence[str], scores: Sequence[float]) -> int:
        """The best candidate, given the recognizer's log probabilities."""
        return int(np.argmax(np.asarray(scores) + self.weight * self.fits(texts)))

    def fits(self, texts: Sequence[str]) -> Scores:
        """Each token counts against the average one, so that leaving words out gains nothing."""
        vocabulary = self.model.vocabulary
        text = as_text([Utterance("", own) for own in texts], vocabulary)
        ids, floor = text.ids_in(vocabulary), -math.log(_UNKNOWN_WORDS * len(vocabulary))
        found = self.model.score_ids(ids)
        found = np.where(vocabulary.is_unknown[ids] | np.isinf(found), floor, found)
        typical = found[ids > END_ID].mean() if text.lengths.any() else 0.0
        return np.add.reduceat(found - typical * (ids > END_ID), np.flatnonzero(ids == START_ID))
