"""Find the weight that a language model should have in recognition."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from plait.batch.runs import results_of
from plait.corpus.manifest import read_manifest
from plait.errors import AudioError
from plait.options import DEFAULT_MODEL, TRANSLATION, Options
from plait.pipeline.loading import Model
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.utterances import as_hypothesis
from plait.scoring.api import score_utterances
from plait.scoring.counts import Counts
from plait.scoring.settings import ScoringSettings
from plait.scoring.tuning import Tuner
from plait.settings import refuse_settings, takes_settings
from plait.types.progress import OnProgress, ignore_progress

# Of equals the lowest is taken, which trusts a small development set least.
WEIGHTS = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.2)
NOT_FOR_TUNING = ("lm", "lm_weight", *TRANSLATION)


@dataclass(frozen=True)
class TunedWeight:
    weight: float
    counts: dict[float, Counts]  # what `evaluate` would find with each weight

    def to_dict(self) -> dict[str, Any]:
        errors = {str(weight): counts.errors for weight, counts in self.counts.items()}
        return {"weight": self.weight, "tokens": self.counts[self.weight].tokens, "errors": errors}


@takes_settings(Options, without=["model", *NOT_FOR_TUNING])
def tune(
    manifest: str | PathLike[str],
    lm: str | PathLike[str],
    *,
    model: Model = DEFAULT_MODEL,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> TunedWeight:
    """Find the `lm_weight` that gives the fewest errors on a manifest of development speech."""
    refuse_settings(settings, NOT_FOR_TUNING)
    references = sorted(read_manifest(Path(manifest), with_audio=True), key=lambda r: str(r.path))
    transcriber = Transcriber(model, lm=lm, on_progress=on_progress, **settings).quiet()
    assert transcriber.rescorer
    scoring = ScoringSettings(
        letters=transcriber.rescorer.model.vocabulary.scheme.tokenizer.letters
    )
    counts: dict[float, Counts] = {}

    def decode(weight: float) -> Counts:
        hypotheses = {}
        results = results_of(references, transcriber.with_settings(lm_weight=weight))
        for count, (reference, result) in enumerate(zip(references, results, strict=True)):
            on_progress(Path(manifest).name, (len(counts) + count / len(references)) / len(WEIGHTS))
            if result.error or not result.transcript:
                raise AudioError(result.error)
            hypotheses[reference.id] = as_hypothesis(reference.id, result.transcript)
        languages = transcriber.options.languages
        report = score_utterances(references, hypotheses, settings=scoring, languages=languages)
        return counts.setdefault(weight, report.total)

    best = Tuner(decode, lambda total: total.errors).grid_search(WEIGHTS)
    return TunedWeight(best.candidate, counts)
