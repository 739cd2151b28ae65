"""What every engine does after acoustic training: tune, score, and save the text models."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from plait.engines.folder import LANGUAGE_MODEL, TAGGER
from plait.lm import LanguageModel, store
from plait.scoring.comparison import Comparison
from plait.scoring.counts import Score
from plait.scoring.measures import measure
from plait.scoring.tuning import Tuner
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus
from plait.training.language_models import error_product
from plait.types.utterance import Utterance

MIN_CLIPS = 10  # to tune or score on, however short the time

_Candidate = TypeVar("_Candidate")


@dataclass(frozen=True)
class DevSample:
    """As much of the development set as there is time to decode."""

    corpus: TrainingCorpus
    clips: Sequence[Clip]

    @classmethod
    def of(cls, corpus: TrainingCorpus, seconds: float) -> "DevSample":
        return cls(corpus, corpus.dev_clips(seconds, MIN_CLIPS))

    def tuner(
        self, decode: Callable[[_Candidate], list[str]], deadline: float = math.inf
    ) -> Tuner[_Candidate, list[str]]:
        """Return a tuner for errors in words and characters. `decode` gives each clip's text."""
        letters = self.corpus.tokenizer.letters
        return Tuner(decode, partial(error_product, self.clips, letters=letters), deadline)

    def score(self, hypotheses: Sequence[str | Utterance]) -> Score:
        """Score one hypothesis for each clip. An `Utterance` brings its words' languages."""
        corpus, references = self.corpus, [clip.utterance for clip in self.clips]
        by_id = {
            reference.id: Utterance(reference.id, text) if isinstance(text, str) else text
            for reference, text in zip(references, hypotheses, strict=True)
        }
        letters = corpus.tokenizer.letters
        return measure(
            Comparison.of(references, by_id, corpus.languages, corpus.tagger, letters=letters)
        )


def save_text_models(
    lm: LanguageModel[Any], corpus: TrainingCorpus, folder: Path
) -> dict[str, Any]:
    """Save the language model and any tagger. Return the model manifest's fields about text."""
    store.save(lm, folder / LANGUAGE_MODEL)
    if corpus.tagger:
        corpus.tagger.save(folder / TAGGER)
    return {"has_tagger": bool(corpus.tagger), "tokenizer": corpus.tokenizer}
