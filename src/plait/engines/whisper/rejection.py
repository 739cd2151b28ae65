"""Utterance verification: is a hypothesis made up from noise, or in the wrong language?"""

import numpy as np

from plait.engines.whisper.search import BeamHypothesis
from plait.engines.whisper.utterances import EncodedSpan
from plait.engines.whisper.vocabulary import Vocabulary
from plait.text.languages import find_language
from plait.text.tagger import spelling_odds

# Probabilities.
_NO_SPEECH = 0.6
_MIN_IN_NOISE, _MIN_IN_RECITAL = 0.65, 0.05  # of the tokens, without the prompt
_CERTAIN = 0.4  # of the language

# Nats a token.
_TRANSLATION_MARGIN = 0.4  # a translation can be the more fluent text
_POOR_TEXT = -0.45

_FOREIGN = 2.0  # nats a word, by its spelling; neighbours such as Malay and Indonesian have less
_RECITED_TOKENS = 4
_SLOWEST_PACE = 2.5  # tokens a second


def is_noise(utterance: EncodedSpan, language: str, hypothesis: BeamHypothesis) -> bool:
    """Given noise, Whisper writes a short stock phrase, or words that it has from its prompt."""
    model, speech, tokens = utterance.model, utterance.speech, hypothesis.tokens
    vocabulary = model.vocabulary
    opening = vocabulary.text(tokens[:_RECITED_TOKENS]).strip()
    if utterance.no_speech > _NO_SPEECH:
        least = _MIN_IN_NOISE * utterance.no_speech
    elif opening in utterance.prompt_text(vocabulary, language):
        least = _MIN_IN_RECITAL
    else:
        return False
    start = vocabulary.prompt(language)
    unprompted = model.decoder.force(utterance.encoding, [*start, *tokens], len(start) - 1)
    probability = np.exp(unprompted.log_probabilities[np.arange(len(tokens)), tokens]).mean()
    pace = len(tokens) / speech.spoken_seconds(0, speech.duration)
    return bool(probability * min(1, pace / _SLOWEST_PACE) < least)


def is_in_undeclared_language(
    vocabulary: Vocabulary, utterance: EncodedSpan, hypotheses: dict[str, BeamHypothesis]
) -> bool:
    """Sound alone is no ground for leaving words out, as a strong accent sounds foreign too."""
    detected, declared = utterance.candidates
    languages = (detected, *utterance.posteriors.languages)
    if utterance.certainty < _CERTAIN or len({find_language(c).family for c in hypotheses}) == 1:
        return False
    lead = hypotheses[declared].mean_log_probability - hypotheses[detected].mean_log_probability
    words = vocabulary.text(hypotheses[detected].tokens).split()
    fits = np.clip([spelling_odds(word, languages) for word in words], -_FOREIGN * 4, 0)
    is_spelled_so = bool(words) and (fits[:, 0] - fits[:, 1:].max(axis=1)).mean() > _FOREIGN
    return lead < _TRANSLATION_MARGIN and bool(is_spelled_so)


def is_in_unknown_language(utterance: EncodedSpan, hypothesis: BeamHypothesis) -> bool:
    """Neither the sound nor the text fits any of the model's languages."""
    return utterance.certainty < _CERTAIN and hypothesis.mean_log_probability < _POOR_TEXT
