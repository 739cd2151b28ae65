"""Cut a long recording and its text into clips, by anchors in what a recognizer heard.

This is lightly supervised alignment, as in Moreno et al. (1998) and Libriheavy. Both texts are
romanised and compared letter by letter, so a rough hypothesis will do, even in another script.
"""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from plait.text.events import without_event_marks
from plait.text.tokens import scoring_tokens
from plait.text.words import ends_sentence, word_bounds
from plait.types.transcript import Word
from plait.types.utterance import Utterance

NOT_ALIGNED = "where the text does not fit the sound"

_ANCHOR = 3  # letters in a row that both texts have
_REACH = 3  # letters from an anchor within which it vouches for a word boundary
_LETTERS_A_SECOND = 12  # taken for speech that the recognizer wrote nothing for
_MAX_ERROR_RATE = 0.6  # in letters; unrelated texts differ in about three quarters
# A clip scores a point for each letter that it has in hand over that rate. These are in points.
_CUT_COST, _NO_PAUSE_COST, _MID_SENTENCE_COST = 0.25, 4.0, 0.25
# All in seconds.
_CLEAR_PAUSE = 0.3
_MARGIN = 0.25  # of a pause that a clip takes along
_LONG_PAUSE = 2.0  # it is better left between two clips


@dataclass(frozen=True)
class Cut:
    """The clips of an utterance, and a description of each stretch that is left out."""

    clips: list[Utterance]
    left_out: list[str]


@dataclass(frozen=True)
class _Boundary:
    """A place between two words, in the text and in time."""

    character: int  # of the text
    reference_letter: int
    hypothesis_letter: int
    end_before: float  # where a clip ends that ends here
    start_after: float
    pause: float
    cost: float


def cut(utterance: Utterance, heard: Sequence[Word], seconds: float, max_seconds: float) -> Cut:
    """`heard` is timed from the utterance's start, with an empty word for speech that got none."""
    masked = without_event_marks(utterance.text)
    spelled = [(start, _letters(masked[start:end])) for start, end in word_bounds(masked)]
    written = [(start, letters) for start, letters in spelled if letters]
    timed = [(word, letters) for word in heard if (letters := _heard_letters(word))]
    reference, hypothesis = ("".join(letters for _, letters in side) for side in (written, timed))
    characters = [0, *(start for start, _ in written[1:]), len(masked)]
    reference_edges, hypothesis_edges = (
        list(accumulate((len(letters) for _, letters in side), initial=0))
        for side in (written, timed)
    )
    ends = [-np.inf, *(word.end for word, _ in timed)]
    starts = [*(word.start for word, _ in timed), np.inf]

    boundaries = []
    pairs = _anchored(reference, reference_edges, hypothesis, hypothesis_edges)
    for i, j in [(0, 0), *pairs, (len(written), len(timed))]:
        pause = max(0.0, starts[j] - ends[j])
        margin = min(_MARGIN, pause / 2)
        cost = _CUT_COST + _NO_PAUSE_COST * max(0.0, 1 - pause / _CLEAR_PAUSE)
        if not ends_sentence(masked[characters[max(0, i - 1)] : characters[i]].rstrip()):
            cost += _MID_SENTENCE_COST
        times = (min(max(0.0, time), seconds) for time in (ends[j] + margin, starts[j] - margin))
        boundaries.append(
            _Boundary(characters[i], reference_edges[i], hypothesis_edges[j], *times, pause, cost)
        )
    scores = [
        _score(
            reference[a.reference_letter : b.reference_letter],
            hypothesis[a.hypothesis_letter : b.hypothesis_letter],
        )
        for a, b in pairwise(boundaries)
    ]
    chosen = _best_clips(boundaries, scores, max_seconds)
    clips = [
        _clip(utterance, number, boundaries[first], boundaries[last])
        for number, (first, last) in enumerate(chosen, 1)
    ]
    edges = [0, *(index for pair in chosen for index in pair), len(boundaries) - 1]
    gaps = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
    return Cut(clips, [_place(utterance, boundaries[a], boundaries[b]) for a, b in gaps])


def _letters(text: str) -> str:
    """Romanised, and without doubled letters, on which spellings often differ."""
    romanised = anyascii("".join(scoring_tokens(text))).lower()
    return re.sub(r"([a-z])\1+", r"\1", re.sub("[^a-z0-9]", "", romanised))


def _heard_letters(word: Word) -> str:
    unknown = "?" * round(_LETTERS_A_SECOND * (word.end - word.start))
    return _letters(word.text) if word.text else unknown


def _anchored(
    reference: str, reference_edges: list[int], hypothesis: str, hypothesis_edges: list[int]
) -> list[tuple[int, int]]:
    """The word boundaries of the two texts that an anchor pairs, as indices of their edges.

    Letters are aligned as n-grams. Single ones would match all over a passage that one side lacks.
    """
    numbers: dict[str, int] = {}
    ngrams = [
        [
            numbers.setdefault(text[i : i + _ANCHOR], len(numbers))
            for i in range(len(text) - _ANCHOR + 1)
        ]
        for text in (reference, hypothesis)
    ]
    candidates = []
    written, heard = np.array(reference_edges), np.array(hypothesis_edges)
    for block in Levenshtein.editops(*ngrams).as_matching_blocks()[:-1]:
        first, last = block.a, block.a + block.size + _ANCHOR - 1
        for i in range(*written.searchsorted([first - _REACH, last + _REACH + 1])):
            distance = max(0, first - written[i], written[i] - last)
            expected = written[i] - block.a + block.b
            slack = min(distance, 2)
            for j in range(*heard.searchsorted([expected - slack, expected + slack + 1])):
                candidates.append((distance + abs(heard[j] - expected), i, j))
    return _in_order(candidates)


def _in_order(candidates: list[tuple[int, int, int]]) -> list[tuple[int, int]]:
    """Take the least doubtful pairs first, and none that crosses one already taken."""
    pairs: list[tuple[int, int]] = []
    for doubt, i, j in sorted(candidates):
        place = bisect(pairs, (i, j))
        near = pairs[max(0, place - 1) : place + 1]
        # Two may share an edge only around a passage that one side lacks.
        if all((i - a) * (j - b) > 0 or _skips(i - a, j - b) for a, b in near):
            pairs.insert(place, (i, j))
    return pairs


def _skips(written: int, heard: int) -> bool:
    return written * heard == 0 and written + heard != 0


def _score(reference: str, hypothesis: str) -> float:
    errors = Levenshtein.distance(reference, hypothesis)
    return _MAX_ERROR_RATE * min(len(reference), len(hypothesis)) - errors


def _best_clips(
    boundaries: Sequence[_Boundary], scores: Sequence[float], max_seconds: float
) -> list[tuple[int, int]]:
    """The first and last boundary of each clip, by dynamic programming over their scores."""
    best: list[tuple[float, int | None]] = [(0.0, None)]  # a total, and its last clip's start
    for last, end in enumerate(boundaries[1:], 1):
        best.append((best[-1][0], None))
        score = -end.cost
        for first in reversed(range(last)):
            start = boundaries[first]
            if end.end_before - start.start_after > max_seconds:
                break
            score += scores[first]
            total = best[first][0] + score - start.cost
            if total > best[last][0]:
                best[last] = total, first
            if start.pause > _LONG_PAUSE:
                break
    clips, last = [], len(boundaries) - 1
    while last:
        if (opening := best[last][1]) is None:
            last -= 1
        else:
            clips.append((opening, last))
            last = opening
    return clips[::-1]


def _clip(utterance: Utterance, number: int, first: _Boundary, last: _Boundary) -> Utterance:
    start, end = first.start_after, last.end_before
    text = utterance.text[first.character : last.character].strip()
    skipped = len(utterance.text[: first.character + 1].split()) - 1 if first.character else 0
    words = slice(skipped, skipped + len(text.split()))
    spans = (
        replace(span, start=max(span.start, start) - start, end=min(span.end, end) - start)
        for span in utterance.spans
        if span.start < end and start < span.end
    )
    return replace(
        utterance,
        id=f"{utterance.id}-{number:04}",
        text=text,
        start=round(utterance.start + start, 3),
        end=round(utterance.start + end, 3),
        tags=utterance.tags[words],
        pos=utterance.pos[words],
        spans=tuple(spans),
        source=utterance.source or utterance.id,
    )


def _place(utterance: Utterance, first: _Boundary, last: _Boundary) -> str:
    start, end = sorted(utterance.start + time for time in (first.start_after, last.end_before))
    words = utterance.text[first.character : last.character].split()
    text = " ".join(words if len(words) < 8 else [*words[:3], "…", *words[-3:]])[:80]
    return f"{utterance.path}: {start:.1f}-{end:.1f} s, {repr(text) if text else 'no text'}"
