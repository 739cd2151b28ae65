"""Find the weight that a language model should have in recognition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from plait.batch.runs import results_of
from plait.errors import AudioError
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.utterances import as_hypothesis
from plait.scoring.api import score_utterances
from plait.scoring.counts import Counts
from plait.scoring.settings import ScoringSettings
from plait.scoring.tuning import Tuner
from plait.types.utterance import Utterance

# Of equals the lowest is taken, which trusts a small development set least.
WEIGHTS = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.2)


@dataclass(frozen=True)
class TunedWeight:
    weight: float
    counts: dict[float, Counts]  # what `evaluate` would find with each weight

    def to_dict(self) -> dict[str, Any]:
        errors = {str(weight): counts.errors for weight, counts in self.counts.items()}
        return {"weight": self.weight, "tokens": self.counts[self.weight].tokens, "errors": errors}


def tune_weight(
    references: Sequence[Utterance], transcriber: Transcriber, on_fraction: Callable[[float], None]
) -> TunedWeight:
    """Grid search over the weight of the transcriber's language model."""
    assert transcriber.rescorer
    scoring = ScoringSettings(
        letters=transcriber.rescorer.model.vocabulary.scheme.tokenizer.letters
    )
    counts: dict[float, Counts] = {}

    def decode(weight: float) -> Counts:
        hypotheses = {}
        results = results_of(references, transcriber.with_settings(lm_weight=weight))
        for count, (reference, result) in enumerate(zip(references, results, strict=True)):
            on_fraction((len(counts) + count / len(references)) / len(WEIGHTS))
            if result.error or not result.transcript:
                raise AudioError(result.error)
            hypotheses[reference.id] = as_hypothesis(reference.id, result.transcript)
        languages = transcriber.options.languages
        report = score_utterances(references, hypotheses, settings=scoring, languages=languages)
        return counts.setdefault(weight, report.total)

    best = Tuner(decode, lambda total: total.errors).grid_search(WEIGHTS)
    return TunedWeight(best.candidate, counts)
