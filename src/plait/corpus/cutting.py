"""Cut a long recording and its text into clips, at anchors in what a recognizer heard.

This is lightly supervised alignment.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from plait.corpus.anchors import heard_letters, letters_of, paired_boundaries
from plait.text.events import without_event_marks
from plait.text.words import ends_sentence, word_bounds
from plait.types.transcript import Word
from plait.types.utterance import Utterance

NOT_ALIGNED = "where the text does not fit the sound"

_CHANCE = 0.3  # about the share of letters that unrelated texts have in common
_UNHEARD_COST = 0.1  # for each letter; the recognizer is as likely to be at fault as the text
_LENGTH_TOLERANCE = 0.1  # of a text's letters
# A clip scores a point for each matching letter beyond chance. These are in points.
_CUT_COST, _MID_SENTENCE_COST, _NO_PAUSE_COST, _LEAVING_OUT_COST = 0.25, 0.25, 4.0, 8.0
# All in seconds.
_CLEAR_PAUSE = 0.3
_MARGIN = 0.25  # of a pause, which a clip takes along
_LONG_PAUSE = 2.0  # it is better left between two clips
_MIN_REPORTED = 1.0  # of sound with no text; less may be a breath
_ROUNDING = 0.01


@dataclass(frozen=True)
class Cut:
    """The clips of an utterance, and a description of each stretch that is left out."""

    clips: list[Utterance]
    left_out: list[str]

    @property
    def characters(self) -> int:
        return sum(len(clip.text) for clip in self.clips)


@dataclass(frozen=True)
class _Boundary:
    """A place between two words, in both texts and in time."""

    character: int  # of the text as written
    reference_letter: int
    hypothesis_letter: int
    spoken: float  # the share of all the speech that comes before it
    end_before: float  # where a clip ends that ends here
    start_after: float
    pause: float
    cost: float  # of a clip that ends or starts here


class _Path(NamedTuple):
    """Some clips, as a linked list from the last."""

    score: float
    clip: tuple[int, int] | None = None  # its first and last boundary
    earlier: "_Path | None" = None


def cut(utterance: Utterance, heard: Sequence[Word], seconds: float, max_seconds: float) -> Cut:
    """`heard` is timed from the utterance's start, with an empty word for speech that got none."""
    reference, hypothesis, boundaries = _aligned(utterance.text, heard, seconds)
    scores = [_score(reference, hypothesis, *pair) for pair in pairwise(boundaries)]
    chosen = _best_clips(boundaries, scores, max_seconds - _ROUNDING)
    clips = [
        _clip(utterance, number, boundaries[first], boundaries[last])
        for number, (first, last) in enumerate(chosen, 1)
    ]
    edges = [0, *(index for pair in chosen for index in pair), len(boundaries) - 1]
    gaps = ((a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b)
    places = (_place(utterance, boundaries[a], boundaries[b]) for a, b in gaps)
    return Cut(clips, list(filter(None, places)))


def _aligned(text: str, heard: Sequence[Word], seconds: float) -> tuple[str, str, list[_Boundary]]:
    """The letters of the text and of the hypothesis, and the places where they can be cut."""
    masked = without_event_marks(text)
    spelled = ((start, letters_of(masked[start:end])) for start, end in word_bounds(masked))
    written = [(start, letters) for start, letters in spelled if letters]
    timed = [(word, letters) for word in heard if (letters := heard_letters(word))]
    reference, hypothesis = ([letters for _, letters in side] for side in (written, timed))
    edges = [list(accumulate(map(len, side), initial=0)) for side in (reference, hypothesis)]
    characters = [0, *(start for start, _ in written[1:]), len(text)]
    ends = [-math.inf, *(word.end for word, _ in timed)]
    starts = [*(word.start for word, _ in timed), math.inf]
    spoken = list(accumulate((word.end - word.start for word, _ in timed), initial=0.0))

    boundaries = []
    for i, j, doubt in paired_boundaries(reference, hypothesis):
        pause = max(0.0, starts[j] - ends[j])
        margin = min(_MARGIN, pause / 2)
        end, start = (min(max(0.0, t), seconds) for t in (ends[j] + margin, starts[j] - margin))
        cost = _CUT_COST + doubt + _NO_PAUSE_COST * max(0.0, 1 - pause / _CLEAR_PAUSE)
        if not ends_sentence(text[characters[max(0, i - 1)] : characters[i]].rstrip()):
            cost += _MID_SENTENCE_COST
        share = spoken[j] / (spoken[-1] or 1)
        boundaries.append(
            _Boundary(characters[i], edges[0][i], edges[1][j], share, end, start, pause, cost)
        )
    return "".join(reference), "".join(hypothesis), boundaries


def _score(reference: str, hypothesis: str, first: _Boundary, last: _Boundary) -> float:
    """How well the text between two boundaries fits, in its letters and in its length.

    A recognizer may skip or translate what was said, so a length that fits the time is enough.
    """
    written = reference[first.reference_letter : last.reference_letter]
    heard = hypothesis[first.hypothesis_letter : last.hypothesis_letter]
    longer = max(len(written), len(heard))
    matches = max(
        Levenshtein.similarity(written, heard) - _CHANCE * longer, -_UNHEARD_COST * longer
    )
    expected = (len(heard), len(reference) * (last.spoken - first.spoken))
    misfit = min(abs(len(written) - length) for length in expected)
    return matches - max(0.0, misfit - _LENGTH_TOLERANCE * len(written))


def _best_clips(
    boundaries: Sequence[_Boundary], scores: Sequence[float], max_seconds: float
) -> list[tuple[int, int]]:
    """The first and last boundary of each clip, by dynamic programming over their scores."""
    paths = [best := _Path(0.0)]  # the best up to each boundary, and the best of all
    for last, end in enumerate(boundaries[1:], 1):
        path, score = best._replace(score=best.score - _LEAVING_OUT_COST), 0.0
        for first in reversed(range(last)):
            start = boundaries[first]
            if (seconds := end.end_before - start.start_after) > max_seconds:
                break
            score += scores[first]
            total = paths[first].score + score - start.cost - end.cost
            if total > path.score and score > 0 and seconds > _ROUNDING:
                path = _Path(total, (first, last), paths[first])
            if start.pause > _LONG_PAUSE:
                break
        paths.append(path)
        best = path if path.score > best.score else best
    clips, path = [], paths[-1]
    while path.clip and path.earlier:
        clips.append(path.clip)
        path = path.earlier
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


def _place(utterance: Utterance, first: _Boundary, last: _Boundary) -> str | None:
    start, end = sorted(utterance.start + time for time in (first.start_after, last.end_before))
    text = " ".join(utterance.text[first.character : last.character].split())
    if not text and last.end_before - first.start_after < _MIN_REPORTED:
        return None
    shown = text if len(text) <= 50 else f"{text[:24]}…{text[-24:]}"
    return f"{utterance.path} at {start:.1f}-{end:.1f} s: {repr(shown) if text else 'no text'}"
