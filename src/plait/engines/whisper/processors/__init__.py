"""Logit processors: each changes the scores of the tokens that might extend a hypothesis."""

from plait.engines.whisper.processors.coverage import Coverage, LoopGuard
from plait.engines.whisper.processors.fusion import language_model_fusion
from plait.engines.whisper.processors.keywords import keyword_biasing
from plait.engines.whisper.processors.latin import LatinPreference
from plait.engines.whisper.processors.numbers import NumbersAsWords
from plait.engines.whisper.processors.suppression import Suppression
from plait.engines.whisper.search import LogitProcessor
from plait.engines.whisper.utterances import EncodedSpan
from plait.engines.whisper.vocabulary import Vocabulary


def processors_for(
    vocabulary: Vocabulary, utterance: EncodedSpan, language: str
) -> list[LogitProcessor]:
    """Those for decoding an utterance under the token of `language`."""
    shares, hints = utterance.posteriors.shares(), utterance.hints
    scripts_of = tuple(sorted({language, *shares}))
    processors: list[LogitProcessor] = [
        Suppression(vocabulary.writable(scripts_of), vocabulary.end),
        Coverage(utterance.speech, vocabulary.end),
        LoopGuard(),
    ]
    if utterance.is_mixed(language):
        processors.append(LatinPreference(vocabulary))
    if hints.verbatim:
        processors.append(NumbersAsWords(vocabulary))
    # These come last, as they rule out all but the best tokens.
    if hints.keywords:
        processors.append(keyword_biasing(vocabulary, hints.keywords))
    if hints.rescorer:
        processors.append(language_model_fusion(vocabulary, hints.rescorer))
    return processors
