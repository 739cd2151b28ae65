"""Tell a language that Whisper takes for its relative, as it does Cantonese for Mandarin.

Its language identification cannot, but the speech is likelier after an example in that language.
"""

from collections.abc import Sequence

import numpy as np

from plait.engines import Speech
from plait.engines.whisper.model import Request, WhisperModel
from plait.engines.whisper.processors.coverage import Coverage, LoopGuard
from plait.engines.whisper.processors.suppression import Suppression
from plait.engines.whisper.prompts import token_budget
from plait.text.languages import LINGUA_FRANCA, find_language, relatives_of

_MARGIN = 0.75  # nats


def unsupported_relative(
    model: WhisperModel, stretches: Sequence[Speech], language: str
) -> str | None:
    """The relative of `language` that the stretches are in, if it is one that the model lacks."""
    lacking = [
        r for r in relatives_of(language) if r.mixed_example and r.code not in model.languages
    ]
    if not lacking:
        return None
    examples = [r.mixed_example for r in [find_language(language), *lacking]]
    usual, *others = np.sum([_scores(model, s, language, examples) for s in stretches], axis=0)
    likelier = (r for r, score in zip(lacking, others, strict=True) if score > usual + _MARGIN)
    return next((relative.code for relative in likelier), None)


def _scores(
    model: WhisperModel, speech: Speech, language: str, prompts: Sequence[str]
) -> list[float]:
    """That of the best hypothesis after each prompt."""
    vocabulary, encoding = model.vocabulary, model.encode(speech.samples)
    writable = Suppression(vocabulary.writable((language, LINGUA_FRANCA)), vocabulary.end)
    processors = writable, Coverage(speech, vocabulary.end), LoopGuard()
    budget = token_budget(language, speech.duration)
    starts = [vocabulary.prompt(language, prompt) for prompt in prompts]
    requests = [Request(encoding, start, processors, budget) for start in starts]
    return [best.score for best, *_ in model.search(requests)]
