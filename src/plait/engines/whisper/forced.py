"""Time known words by the decoder's attention, as if it had written them itself."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import regex

from plait.engines import Speech
from plait.engines.whisper.model import Prompt, WhisperModel
from plait.engines.whisper.timing import within_speech
from plait.text.languages import LINGUA_FRANCA
from plait.text.words import separator
from plait.transcript import Word

_MAX_TOKENS = 440
_SPOKEN = regex.compile(r"[\p{L}\p{M}\p{N}]")


def align_words(model: WhisperModel, speech: Speech, words: Sequence[Word]) -> list[Word]:
    """Confidence is the probability of the word's tokens, given the sound and the words before."""
    texts = [word.text for word in words]
    if "".join(texts).isupper():  # which no recogniser would expect
        texts = [text.lower() for text in texts]
    text, bounds = "", []
    for before, own in zip(["", *texts], texts, strict=False):
        text += separator(before, own) if before else ""
        bounds.append(range(len(text), len(text) + len(own)))
        text += own
    tokens = model.vocabulary.encode(text)
    decoded, sources = model.vocabulary.decode(tokens)
    if len(tokens) > _MAX_TOKENS or decoded != f" {text}":
        edges = np.linspace(speech.regions[0][0], speech.regions[-1][1], len(words) + 1).tolist()
        return [
            replace(w, start=a, end=b, confidence=0)
            for w, (a, b) in zip(words, pairwise(edges), strict=True)
        ]

    encoding = model.excerpt(model.encode(speech.samples), 0, speech.duration + 1)
    found = model.align(encoding, Prompt(_language(model, words), ()), tokens, speech.duration)
    timed = []
    for word, characters in zip(words, bounds, strict=True):
        spoken = [index for index in characters if _SPOKEN.match(text[index])] or list(characters)
        first, last = sources[spoken[0] + 1][0], sources[spoken[-1] + 1][-1] + 1
        confidence = float(np.exp(np.log(found.probabilities[first:last] + 1e-9).mean()))
        start, end = found.times[[first, last]].tolist()
        timed.append(replace(word, start=start, end=end, confidence=round(confidence, 3)))
    return within_speech(timed, speech)


def _language(model: WhisperModel, words: Sequence[Word]) -> str:
    """Under its own token English leaves no room for other words, so any other goes first."""
    known = Counter(word.language for word in words if word.language in model.languages)
    return next((code for code, _ in known.most_common() if code != LINGUA_FRANCA), LINGUA_FRANCA)
