"""Tell a language that Whisper takes for its relative, as it does Cantonese for Mandarin.

Its language identification cannot, but the speech is likelier after an example in that language.
"""

from plait.engines import Speech
from plait.engines.whisper.model import Request, WhisperModel
from plait.engines.whisper.processors.coverage import Coverage, LoopGuard
from plait.engines.whisper.processors.suppression import Suppression
from plait.engines.whisper.prompts import token_budget
from plait.text.languages import LINGUA_FRANCA, find_language, relatives_of

_MARGIN = 0.75  # nats


def unsupported_relative(model: WhisperModel, speech: Speech, language: str) -> str | None:
    """The relative of `language` that is spoken, if it is one that the model lacks."""
    lacking = [
        r for r in relatives_of(language) if r.mixed_example and r.code not in model.languages
    ]
    if not lacking:
        return None
    vocabulary, encoding = model.vocabulary, model.encode(speech.samples)
    writable = Suppression(vocabulary.writable((language, LINGUA_FRANCA)), vocabulary.end)
    processors = writable, Coverage(speech, vocabulary.end), LoopGuard()
    budget = token_budget(language, speech.duration)
    usual, *others = model.search(
        [
            Request(encoding, vocabulary.prompt(language, r.mixed_example), processors, budget)
            for r in [find_language(language), *lacking]
        ]
    )
    likelier = (r for r, h in zip(lacking, others, strict=True) if h.score > usual.score + _MARGIN)
    return next((relative.code for relative in likelier), None)
