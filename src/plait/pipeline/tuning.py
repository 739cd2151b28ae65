"""Find the weight that a language model should have in recognition."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from plait.corpus.manifest import Utterance
from plait.corpus.sounds import Sounds
from plait.engines import Recognizer
from plait.lm import LanguageModel
from plait.lm.rescoring import Rescorer
from plait.pipeline.progress import Options
from plait.pipeline.utterances import as_hypothesis, transcribe_utterance
from plait.scoring.comparison import Comparison
from plait.scoring.counts import Counts
from plait.scoring.measures import measure

WEIGHTS = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.2)


def errors_by_weight(
    references: Sequence[Utterance],
    recognizer: Recognizer,
    options: Options,
    model: LanguageModel[Any],
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> dict[float, Counts]:
    """What `evaluate` would find with each."""
    hypotheses: dict[float, dict[str, Utterance]] = {weight: {} for weight in WEIGHTS}
    sounds = Sounds()
    for count, reference in enumerate(sorted(references, key=lambda own: str(own.path)), 1):
        for weight in WEIGHTS:
            weighted = replace(options, rescorer=Rescorer(model, weight))
            transcript = transcribe_utterance(reference, recognizer, weighted, sounds)
            hypotheses[weight][reference.id] = as_hypothesis(reference.id, transcript)
        on_progress(count / len(references))
    letters = model.vocabulary.scheme.tokenizer.letters
    return {
        weight: measure(Comparison.of(references, own, options.languages, letters=letters)).total
        for weight, own in hypotheses.items()
    }


def best_weight(counts: Mapping[float, Counts]) -> float:
    """Of equals the lowest, which trusts a small development set least."""
    return min(counts, key=lambda weight: (counts[weight].errors, weight))
