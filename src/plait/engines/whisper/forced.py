"""Time known words by the decoder's attention, as if it had written them itself.

Whole tokens give the confidences. The times come from a second pass that spells the words out:
attention then moves letter by letter, and places a boundary more closely.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

import numpy as np
import regex

from plait.engines import Speech
from plait.engines.whisper.model import Prompt, WhisperModel
from plait.engines.word_times import within_speech
from plait.text.languages import LINGUA_FRANCA
from plait.transcript import Word, space_between

_MAX_TOKENS = 440
_SPACE_SECONDS = 0.06  # what attention gives a space where there is no pause
_UNSPOKEN = regex.compile(r"[^\p{L}\p{M}\p{N}']")


def align_words(model: WhisperModel, speech: Speech, words: Sequence[Word]) -> list[Word]:
    texts = [word.text for word in words]
    if "".join(texts).isupper():  # which no recogniser would expect
        texts = [text.lower() for text in texts]
    spaces = [" ", *(space_between(*pair) for pair in pairwise(words))]
    encode = model.vocabulary.encode_piece
    whole = [encode(space + text) for space, text in zip(spaces, texts, strict=True)]
    if sum(map(len, whole)) > _MAX_TOKENS:  # far more than can have been said
        edges = np.linspace(speech.regions[0][0], speech.regions[-1][1], len(words) + 1).tolist()
        timed = zip(words, pairwise(edges), strict=True)
        return [replace(word, start=start, end=end, confidence=0) for word, (start, end) in timed]
    spelled = [
        [
            token
            for letter in space + (_UNSPOKEN.sub("", text.lower()) or text)
            for token in encode(letter)
        ]
        for space, text in zip(spaces, texts, strict=True)
    ]
    if sum(map(len, spelled)) > _MAX_TOKENS:
        spelled, spaces = whole, [""] * len(words)

    encoding = model.excerpt(model.encode(speech.samples), 0, speech.duration + 1)
    prompt = Prompt(_language(model, words), ())
    logs = np.log(
        model.align(encoding, prompt, [*chain(*whole)], speech.duration).probabilities + 1e-9
    )
    times = model.align(encoding, prompt, [*chain(*spelled), *encode(".")], speech.duration).times
    found = []
    for word, space, own, (first, last) in zip(
        words, spaces, _bounds(whole), _bounds(spelled), strict=True
    ):
        start = max(times[first], times[first + len(space)] - _SPACE_SECONDS)
        confidence = round(float(np.exp(logs[slice(*own)].mean())), 3)
        found.append(
            replace(word, start=float(start), end=float(times[last]), confidence=confidence)
        )
    return within_speech(found, speech)


def _bounds(groups: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(map(len, groups), initial=0)))


def _language(model: WhisperModel, words: Sequence[Word]) -> str:
    """Under its own token English leaves no room for other words, so any other goes first."""
    known = Counter(word.language for word in words if word.language in model.languages)
    return next((code for code, _ in known.most_common() if code != LINGUA_FRANCA), LINGUA_FRANCA)
