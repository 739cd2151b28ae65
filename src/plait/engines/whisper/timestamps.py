"""Word times from cross-attention, by dynamic time warping.

The search's own attention times whole tokens. A teacher-forced pass that spells the words out
places their edges more closely, as attention then moves letter by letter (arXiv 2509.09987).
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

import numpy as np
import regex

from plait.engines.whisper.backend.decoder import CONTEXT
from plait.engines.whisper.backend.encoder import Encoding
from plait.engines.whisper.backend.frames import FRAME_RATE, Floats
from plait.engines.whisper.model import WhisperModel
from plait.types.transcript import Word, space_between

# Seconds.
_TOKEN_LEAD = 0.05  # attention moves on to a token this long before it is spoken
_SPACE = 0.08  # what attention gives a space where there is no pause
_MIN_PAUSE = 0.3

_TOKEN_SHARE = 0.35  # of an edge between words; the two passes err in opposite directions
_MIN_LETTERS_PER_TOKEN = 1.5  # with fewer, as in Han, the tokens are as fine as letters already
_UNSPOKEN = regex.compile(r"[^\p{L}\p{M}\p{N}']")


def token_times(attention: Floats, seconds: float) -> list[float]:
    """Where each token starts, from attention as [tokens, heads, frames]. The last is the end's."""
    weights = attention[:, :, : _frames(seconds)]
    weights = weights / (weights.sum(axis=2, keepdims=True) + 1e-9)
    scores = (weights - weights.mean(axis=0)) / (weights.std(axis=0) + 1e-9)
    return [time + _TOKEN_LEAD for time in monotonic_starts(scores.mean(axis=1))]


def refined_by_letters(
    model: WhisperModel, encoding: Encoding, language: str, words: Sequence[Word], seconds: float
) -> list[Word]:
    """The words, which their tokens have timed, with closer edges."""
    vocabulary, prompt = model.vocabulary, model.vocabulary.prompt(language)
    spaces = spaces_before(words)
    texts = [_UNSPOKEN.sub("", word.text.lower()) or word.text for word in words]
    spaced = [space + text for space, text in zip(spaces, texts, strict=True)]
    letters = [[*chain(*map(vocabulary.encode_piece, text))] for text in spaced]
    firsts = list(accumulate(map(len, letters), initial=0))
    fewest = _MIN_LETTERS_PER_TOKEN * len(vocabulary.encode_piece("".join(spaced)))
    if not fewest < firsts[-1] <= CONTEXT - len(prompt):
        return list(words)

    attention = model.decoder.attention(encoding, [*prompt, *chain(*letters)])[len(prompt) - 1 :]
    weights = attention[:, :, : _frames(seconds)].mean(axis=1)
    times = monotonic_starts(weights / (np.linalg.norm(weights, axis=0) + 1e-9))
    starts, ends = [], [times[first] for first in firsts[1:]]
    for index, (word, first) in enumerate(zip(words, firsts, strict=False)):
        before, after = times[first], times[first + len(spaces[index])]
        if index and after - before < _MIN_PAUSE:
            ends[index - 1] = before + _TOKEN_SHARE * (word.start - before)
            starts.append(ends[index - 1])
        else:
            starts.append(max(before, after - _SPACE))
    return [replace(w, start=a, end=b) for w, a, b in zip(words, starts, ends, strict=True)]


def spaces_before(words: Sequence[Word]) -> list[str]:
    return [" ", *(space_between(*pair) for pair in pairwise(words))][: len(words)]


def monotonic_starts(scores: Floats) -> list[float]:
    """Give the frames to the rows of [rows, frames] in order, for the greatest total score."""
    totals = np.pad(scores.cumsum(axis=1, dtype=np.float64), ((0, 0), (1, 0)))
    best = np.where(np.arange(totals.shape[1]), -np.inf, 0)  # of the rows so far, by their end
    entries = []
    for row in totals:
        entries.append(best - row)
        best = np.maximum.accumulate(entries[-1]) + row
    starts = [scores.shape[1]]
    for entry in reversed(entries):
        starts.append(int(entry[: starts[-1] + 1].argmax()))
    return [frame / FRAME_RATE for frame in reversed(starts[1:])]


def _frames(seconds: float) -> int:
    return max(1, round(seconds * FRAME_RATE))
