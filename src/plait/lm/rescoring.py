"""A weighted language model for recognizers, and its scores for N-best rescoring."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from plait.lm.model import LanguageModel, Scores
from plait.lm.reading import as_text
from plait.text.tagger import Tagger
from plait.types.utterance import Utterance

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


def log_probabilities(
    model: LanguageModel[Any], texts: Sequence[str], tagger: Tagger | None
) -> Scores:
    vocabulary = model.vocabulary
    text = as_text([Utterance("", line) for line in texts], vocabulary, tagger).over(vocabulary)
    scores, floor = model.score_ids(text.ids), -math.log(_UNKNOWN_WORDS * len(vocabulary))
    is_unknown = vocabulary.is_unknown[text.ids] | np.isinf(scores)
    return np.add.reduceat(np.where(is_unknown, floor, scores), text.starts)
