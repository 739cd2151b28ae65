"""Choose among a recognizer's candidates with a language model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plait.corpus.manifest import Utterance
from plait.lm import LanguageModel, Scores
from plait.lm.reading import as_text
from plait.lm.text import Text
from plait.lm.vocabulary import END_ID
from plait.text.tagger import Tagger

DEFAULT_WEIGHT = 0.2
# Models differ widely in what they leave to `<unk>`. Here an unknown word is one among this many
# for each word that the model knows.
_UNKNOWN_WORDS = 20


@dataclass(frozen=True)
class Rescorer:
    model: LanguageModel[Any] = field(repr=False)
    weight: float | None = None  # none leaves it to the engine
    identity: str = ""  # tells one model's file from another's, for resuming

    def weight_or(self, default: float) -> float:
        return default if self.weight is None else self.weight

    def choose(self, texts: Sequence[str], scores: Sequence[float]) -> int:
        """The best candidate, given the recognizer's log probabilities."""
        return int(
            np.argmax(np.asarray(scores) + self.weight_or(DEFAULT_WEIGHT) * self.fits(texts))
        )

    def fits(self, texts: Sequence[str]) -> Scores:
        """Each token counts against the average one, so that leaving words out gains nothing."""
        text, found = _scored(self.model, texts)
        is_word = text.ids > END_ID
        typical = found[is_word].mean() if is_word.any() else 0.0
        return np.add.reduceat(found - typical * is_word, text.starts)


def log_probabilities(
    model: LanguageModel[Any], texts: Sequence[str], tagger: Tagger | None
) -> Scores:
    text, found = _scored(model, texts, tagger)
    return np.add.reduceat(found, text.starts)


def _scored(
    model: LanguageModel[Any], texts: Sequence[str], tagger: Tagger | None = None
) -> tuple[Text, Scores]:
    vocabulary = model.vocabulary
    text = as_text([Utterance("", own) for own in texts], vocabulary, tagger).over(vocabulary)
    found, floor = model.score_ids(text.ids), -math.log(_UNKNOWN_WORDS * len(vocabulary))
    return text, np.where(vocabulary.is_unknown[text.ids] | np.isinf(found), floor, found)
