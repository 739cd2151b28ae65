"""Search a batch of utterances, and turn the best hypothesis of each into words."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from plait.engines import Recognition
from plait.engines.whisper.labels import label
from plait.engines.whisper.model import BEAM_SIZE, Request, WhisperModel
from plait.engines.whisper.processors import processors_for
from plait.engines.whisper.processors.coverage import AttentionWindow
from plait.engines.whisper.processors.keywords import respelled
from plait.engines.whisper.prompts import token_budget
from plait.engines.whisper.rejection import (
    is_in_undeclared_language,
    is_in_unknown_language,
    is_noise,
)
from plait.engines.whisper.search import Hypothesis
from plait.engines.whisper.timestamps import refined_by_letters, token_times
from plait.engines.whisper.utterances import Utterance
from plait.engines.whisper.vocabulary import Vocabulary
from plait.engines.whisper.words import timed_words
from plait.text.languages import language_name
from plait.types.transcript import Notice, NoticeKind, Word

_TEXT_WEIGHT = 0.3  # of a hypothesis's score, against the log odds of its language
_MIN_HEARD = 1.5  # seconds; a guess from less should not sway the rest of the recording


class Decoded(NamedTuple):
    recognition: Recognition  # timed from the utterance's start
    is_cut_off: bool = False  # the tokens ran out, as they can in a script that is written by bytes


def decode_all(
    model: WhisperModel, utterances: Sequence[Utterance], disabled: Collection[str]
) -> list[Decoded]:
    """`disabled` names logit processors to leave out."""
    requests = [
        _request(model.vocabulary, utterance, language, disabled)
        for utterance in utterances
        for language in utterance.candidates
    ]
    hypotheses = iter(model.search(requests))
    return [
        _recognition(model, u, {language: next(hypotheses) for language in u.candidates})
        for u in utterances
    ]


def _request(
    vocabulary: Vocabulary, utterance: Utterance, language: str, disabled: Collection[str]
) -> Request:
    processors = processors_for(vocabulary, utterance, language)
    return Request(
        utterance.encoding,
        vocabulary.prompt(language, utterance.prompt_text(vocabulary, language)),
        [processor for processor in processors if type(processor).__name__ not in disabled],
        token_budget(language, utterance.speech.duration),
        1 if utterance.hints.is_partial else BEAM_SIZE,
        None if AttentionWindow.__name__ in disabled else AttentionWindow(utterance.speech),
    )


def _recognition(
    model: WhisperModel, utterance: Utterance, hypotheses: dict[str, Hypothesis]
) -> Decoded:
    vocabulary, speech, notices = model.vocabulary, utterance.speech, []
    if heard := utterance.undeclared:
        _, language = utterance.candidates
        is_left_out = is_in_undeclared_language(vocabulary, utterance, hypotheses)
        outcome = "left out" if is_left_out else "the text may be wrong or translated"
        name = f"{language_name(heard)} ({heard})"
        message = f"sounds like {name}, which was not asked for; {outcome}"
        notices.append(Notice(0, speech.duration, message, NoticeKind.UNDECLARED_LANGUAGE))
        if is_left_out:
            return Decoded(Recognition.of((), notices=tuple(notices)))
    else:
        language = _likeliest(utterance.candidates, hypotheses)
    hypothesis = hypotheses[language]
    if is_noise(model, utterance, language, hypothesis):
        return Decoded(Recognition.of(()))
    words = _words(model, utterance, language, hypothesis)
    is_long = speech.spoken_seconds(0, speech.duration) >= _MIN_HEARD
    if is_long and not utterance.hints.languages and is_in_unknown_language(utterance, hypothesis):
        message = "sounds like no language that this model knows; the text may be wrong"
        notices.append(Notice(0, speech.duration, message, NoticeKind.UNSUPPORTED_LANGUAGE))
    is_heard = is_long and not notices and any(word.language == language for word in words)
    recognition = Recognition.of(tuple(words), (language,) if is_heard else (), tuple(notices))
    return Decoded(recognition, is_cut_off=not hypothesis.has_ended)


def _likeliest(odds: dict[str, float], hypotheses: dict[str, Hypothesis]) -> str:
    """Choose a language by its sound and by its text.

    Each text's score is scaled to the length of the shortest. Without that, a script that takes
    many tokens would lose to a translation into English.
    """
    fewest = min(len(hypothesis.log_probabilities) for hypothesis in hypotheses.values())

    def score(language: str) -> float:
        hypothesis = hypotheses[language]
        text = hypothesis.score * fewest / len(hypothesis.log_probabilities)
        return odds[language] + _TEXT_WEIGHT * text

    return max(odds, key=score)


def _words(
    model: WhisperModel, utterance: Utterance, language: str, hypothesis: Hypothesis
) -> list[Word]:
    seconds, scripts_of = utterance.speech.duration, utterance.posteriors.languages
    times = [*token_times(np.array(hypothesis.attention), seconds), seconds]
    text, sources = model.vocabulary.decode(hypothesis.tokens)
    words = timed_words(text, sources, times, hypothesis.log_probabilities, language, scripts_of)
    if not hypothesis.has_ended:  # its last word is broken
        words = words[:-1]
    elif not utterance.hints.is_partial:
        words = refined_by_letters(model, utterance.encoding, language, words, seconds)
    return label(respelled(words, utterance.hints.keywords), language, utterance.posteriors)
