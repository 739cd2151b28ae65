"""Forced alignment: time known words by the decoder's attention, as if it had written them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

import numpy as np

from plait.engines import Speech
from plait.engines.whisper.backend.decoder import CONTEXT
from plait.engines.whisper.model import WhisperModel
from plait.engines.whisper.timestamps import refined_by_letters, spaces_before, token_times
from plait.engines.word_times import within_speech
from plait.text.languages import LINGUA_FRANCA
from plait.types.transcript import Word


def align_words(model: WhisperModel, speech: Speech, words: Sequence[Word]) -> list[Word]:
    texts = [word.text for word in words]
    if "".join(texts).isupper():  # which no recogniser would expect
        texts = [text.lower() for text in texts]
    spaced = zip(spaces_before(words), texts, strict=True)
    pieces = [model.vocabulary.encode_piece(space + text) for space, text in spaced]
    language, tokens = _language(model, words), [*chain(*pieces)]
    prompt = model.vocabulary.prompt(language)
    if len(prompt) + len(tokens) > CONTEXT:  # far more than can have been said
        edges = np.linspace(speech.regions[0][0], speech.regions[-1][1], len(words) + 1).tolist()
        evenly = zip(words, pairwise(edges), strict=True)
        return [replace(word, start=start, end=end, confidence=0) for word, (start, end) in evenly]

    encoding = model.encode(speech.samples)
    prediction = model.decoder.force(encoding, [*prompt, *tokens], len(prompt) - 1)
    log_probabilities = prediction.log_probabilities[np.arange(len(tokens)), tokens]
    times = token_times(prediction.attention, speech.duration)
    timed = []
    for word, (first, last) in zip(
        words, pairwise(accumulate(map(len, pieces), initial=0)), strict=True
    ):
        confidence = round(float(np.exp(log_probabilities[first:last].mean())), 3)
        timed.append(replace(word, start=times[first], end=times[last], confidence=confidence))
    refined = refined_by_letters(model, encoding, language, timed, speech.duration)
    return within_speech(refined, speech)


def _language(model: WhisperModel, words: Sequence[Word]) -> str:
    """Under its own token English leaves no room for other words, so any other goes first."""
    known = Counter(word.language for word in words if word.language in model.languages)
    return next((code for code, _ in known.most_common() if code != LINGUA_FRANCA), LINGUA_FRANCA)
