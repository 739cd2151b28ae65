"""Search a batch of utterances, and turn the best hypotheses of each into words."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from plait.engines import Hypothesis, Recognition
from plait.engines.labelling import labelled
from plait.engines.nbest import distinct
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
from plait.engines.whisper.search import BeamHypothesis
from plait.engines.whisper.timestamps import refined_by_letters, token_times
from plait.engines.whisper.utterances import EncodedSpan
from plait.engines.whisper.words import timed_words
from plait.text.languages import language_name
from plait.types.transcript import Notice, NoticeKind, Word

_TEXT_WEIGHT = 0.3  # of a hypothesis's score, against the log odds of its language
_MIN_DETECTED = 1.5  # seconds; a guess from less should not sway the rest of the recording


class DecodedSpan(NamedTuple):
    recognition: Recognition  # timed from the utterance's start
    is_cut_off: bool = False  # the tokens ran out, as they can in a script that is written by bytes


def decode_all(utterances: Sequence[EncodedSpan], disabled: Collection[str]) -> list[DecodedSpan]:
    """`disabled` names logit processors to leave out."""
    requests: dict[WhisperModel, list[Request]] = defaultdict(list)
    for utterance in utterances:
        for language in utterance.candidates:
            span = utterance.for_language(language)
            requests[span.model].append(_request(span, language, disabled))
    n_best = {model: iter(model.search(batch)) for model, batch in requests.items()}
    return [
        _recognition(u, {code: next(n_best[u.for_language(code).model]) for code in u.candidates})
        for u in utterances
    ]


def _request(utterance: EncodedSpan, language: str, disabled: Collection[str]) -> Request:
    vocabulary = utterance.model.vocabulary
    processors = processors_for(vocabulary, utterance, language)
    return Request(
        utterance.encoding,
        vocabulary.prompt(language, utterance.prompt_text(vocabulary, language)),
        [processor for processor in processors if type(processor).__name__ not in disabled],
        token_budget(language, utterance.speech.duration),
        1 if utterance.hints.is_partial else BEAM_SIZE,
        None if AttentionWindow.__name__ in disabled else AttentionWindow(utterance.speech),
    )


def _recognition(utterance: EncodedSpan, n_best: dict[str, list[BeamHypothesis]]) -> DecodedSpan:
    vocabulary, speech, notices = utterance.model.vocabulary, utterance.speech, []
    hypotheses = {language: best for language, (best, *_) in n_best.items()}
    if detected := utterance.undeclared:
        _, language = utterance.candidates
        is_left_out = is_in_undeclared_language(vocabulary, utterance, hypotheses)
        outcome = "left out" if is_left_out else "the text may be wrong or translated"
        name = f"{language_name(detected)} ({detected})"
        message = f"sounds like {name}, which was not asked for; {outcome}"
        notices.append(Notice(0, speech.duration, message, NoticeKind.UNDECLARED_LANGUAGE))
        if is_left_out:
            return DecodedSpan(Recognition.of((), notices=tuple(notices)))
    elif (surest := _surest(hypotheses)) in utterance.adapted:
        language = surest  # an adapter is surer than its base only of the speech that it knows
    else:
        language = _likeliest(utterance.candidates, hypotheses)
    utterance, [hypothesis, *others] = utterance.for_language(language), n_best[language]
    if is_noise(utterance, language, hypothesis):
        return DecodedSpan(Recognition.of(()))
    words = _words(utterance, language, hypothesis, refine=not utterance.hints.is_partial)
    is_long = speech.spoken_seconds(0, speech.duration) >= _MIN_DETECTED
    if is_long and not utterance.hints.languages and is_in_unknown_language(utterance, hypothesis):
        message = "sounds like no language that this model knows; the text may be wrong"
        notices.append(Notice(0, speech.duration, message, NoticeKind.UNSUPPORTED_LANGUAGE))
    is_detected = is_long and not notices and any(word.language == language for word in words)
    alternatives = (
        Hypothesis(_words(utterance, language, other, refine=False), other.final_score)
        for other in others
    )
    ranked = chain([Hypothesis(words, hypothesis.final_score)], alternatives)
    languages = (language,) if is_detected else ()
    recognition = Recognition(distinct(ranked, utterance.hints.n_best), languages, tuple(notices))
    return DecodedSpan(recognition, is_cut_off=not hypothesis.has_ended)


def _surest(hypotheses: dict[str, BeamHypothesis]) -> str:
    return max(hypotheses, key=lambda language: hypotheses[language].mean_log_probability)


def _likeliest(odds: dict[str, float], hypotheses: dict[str, BeamHypothesis]) -> str:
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
    utterance: EncodedSpan, language: str, hypothesis: BeamHypothesis, *, refine: bool
) -> tuple[Word, ...]:
    """`refine` spends a pass of the decoder on closer word edges."""
    model = utterance.model
    seconds, scripts_of = utterance.speech.duration, utterance.posteriors.languages
    times = [*token_times(np.array(hypothesis.attention), seconds), seconds]
    text, sources = model.vocabulary.decode(hypothesis.tokens)
    words = timed_words(text, sources, times, hypothesis.log_probabilities, language, scripts_of)
    if not hypothesis.has_ended:  # its last word is broken
        words = words[:-1]
    elif refine:
        words = refined_by_letters(model, utterance.encoding, language, words, seconds)
    words = respelled(words, utterance.hints.keywords)
    if utterance.tagger:
        return tuple(labelled(words, [], scripts_of, utterance.tagger))
    return tuple(label(words, language, utterance.posteriors))
