"""Find the places that a text shares with what a recognizer heard.

Both are romanised and compared letter by letter, so a rough hypothesis will do, even one in
another language and script.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from plait.text.tokens import scoring_tokens
from plait.types.transcript import Word

_ANCHOR = 3  # letters in a row that both texts have
_REACH = 3  # letters from an anchor within which it vouches for a word boundary
_LETTERS_A_SECOND = 12  # taken for speech that the recognizer wrote nothing for


class _Pair(NamedTuple):
    """Two word boundaries that are one place, and the letters by which that may be off."""

    reference: int
    hypothesis: int
    doubt: int = 0


def letters_of(text: str) -> str:
    """Romanised, and without doubled letters, on which spellings often differ."""
    romanised = anyascii("".join(scoring_tokens(text))).lower()
    return re.sub(r"([a-z])\1+", r"\1", re.sub("[^a-z0-9]", "", romanised))


def heard_letters(word: Word) -> str:
    unknown = "?" * round(_LETTERS_A_SECOND * (word.end - word.start))
    return letters_of(word.text) if word.text else unknown


def paired_boundaries(reference: Sequence[str], hypothesis: Sequence[str]) -> list[_Pair]:
    """In order, from the start of both to their end. Each side is the letters of its words."""
    outer = [_Pair(0, 0), _Pair(len(reference), len(hypothesis))]
    return _in_order([*outer, *_anchored(reference, hypothesis)])


def rough_times(texts: Sequence[str], heard: Sequence[Word]) -> list[float]:
    """About when the middle of each word is spoken. Between anchors, letters share the time."""
    timed = [(word, letters) for word in heard if (letters := heard_letters(word))]
    reference, hypothesis = [*map(letters_of, texts)], [letters for _, letters in timed]
    written, said = (np.cumsum([0, *map(len, side)]) for side in (reference, hypothesis))
    pairs = [(written[i], said[j]) for i, j, _ in paired_boundaries(reference, hypothesis)]
    at, to = np.array(pairs).T
    if len(pairs) > 2:  # the recording may start before the text does, and go on after it
        to[0], to[-1] = max(0, to[1] - at[1]), min(to[-1], to[-2] + at[-1] - at[-2])
    places = np.interp((written[:-1] + written[1:]) / 2, at, to)
    times = [time for word, _ in timed for time in (word.start, word.end)]
    return np.interp(places, said.repeat(2)[1:-1], times).tolist() if timed else [0.0] * len(texts)


def _anchored(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[_Pair]:
    """Pair the word boundaries that lie in or near an anchor.

    Letters are aligned as n-grams. Single ones would match all over a passage that one side lacks.
    """
    numbers: dict[str, int] = {}
    ngrams = [
        [numbers.setdefault(t[i : i + _ANCHOR], len(numbers)) for i in range(len(t) - _ANCHOR + 1)]
        for t in map("".join, (reference, hypothesis))
    ]
    written, heard = (np.cumsum([0, *map(len, side)]) for side in (reference, hypothesis))
    for anchor in Levenshtein.editops(ngrams[0], ngrams[1]).as_matching_blocks()[:-1]:
        first, last = anchor.a, anchor.a + anchor.size + _ANCHOR - 1
        for i in range(*written.searchsorted([first - _REACH, last + _REACH + 1])):
            distance = max(0, first - written[i], written[i] - last)
            expected, slack = written[i] - anchor.a + anchor.b, min(distance, _REACH - 1)
            for j in range(*heard.searchsorted([expected - slack, expected + slack + 1])):
                yield _Pair(i, j, int(distance + abs(heard[j] - expected)))


def _in_order(candidates: Sequence[_Pair]) -> list[_Pair]:
    """Take the least doubtful pairs first, and none that crosses one already taken.

    Two that are beyond doubt may share a boundary, around a passage that one side lacks.
    """
    pairs: list[_Pair] = []
    for new in sorted(set(candidates), key=lambda pair: (pair.doubt, pair)):
        place = bisect(pairs, new)
        slopes = (
            (new.reference - pair.reference) * (new.hypothesis - pair.hypothesis)
            for pair in pairs[max(0, place - 1) : place + 1]
        )
        if all(slope > 0 or slope == new.doubt == 0 for slope in slopes):
            pairs.insert(place, new)
    return pairs
