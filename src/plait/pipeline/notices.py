"""Notices for any engine: speech that got no words, and runs of words of low confidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

from plait.audio.speech import FRAME_SECONDS
from plait.engines import Speech
from plait.engines.word_times import MIN_SKIP, skipped_stretches
from plait.pipeline.chunks import OVERLAP, Chunk
from plait.types.transcript import Notice, NoticeKind, Word

_MIN_PAUSE = 0.3  # seconds of silence that set a phrase apart
_MIN_PHRASE = 0.3  # seconds; a shorter one may be a click or a breath
_RUN_LENGTH = 4  # words; one or two of low confidence are usual, as with a name
_LOW_CONFIDENCE = 0.4  # the mean of such a run

_Stretch = tuple[float, float]


def chunk_notices(
    chunk: Chunk, words: Sequence[Word], from_engine: Sequence[Notice], previous: Word | None
) -> list[Notice]:
    """The engine's notices and the pipeline's, in order and in the recording's time.

    `words` are in the recording's time already, and `previous` is the last word before them.
    """
    notices = []
    for notice in from_engine:
        start, end = chunk.recording_times(notice.start, notice.end)
        notices.append(replace(notice, start=start, end=end))
    explained = [(notice.start, notice.end) for notice in notices]

    notices += [
        Notice(*stretch, "these words may be wrong", NoticeKind.LOW_CONFIDENCE)
        for stretch in _low_confidence(words, explained)
    ]
    # Where chunks overlap, the speech is the business of the one that writes its words.
    if previous:
        explained.append((0.0, previous.end))
    if chunk.is_cut:
        overlap = chunk.end - OVERLAP * FRAME_SECONDS
        explained.append((max(overlap, words[-1].end if words else 0.0), chunk.end))
    notices += [
        Notice(
            *stretch, "this sounds like speech, but got no words", NoticeKind.UNTRANSCRIBED_SPEECH
        )
        for stretch in _untranscribed(chunk, words, explained)
    ]
    rounded = (replace(n, start=round(n.start, 3), end=round(n.end, 3)) for n in notices)
    return sorted(rounded, key=lambda notice: notice.start)


def _low_confidence(words: Sequence[Word], explained: Sequence[_Stretch]) -> list[_Stretch]:
    """Runs of such words, and whole phrases that are shorter, such as a reply of one word."""
    runs = [words[first : first + _RUN_LENGTH] for first in range(len(words) - _RUN_LENGTH + 1)]
    pauses = [i for i in range(1, len(words)) if words[i].start - words[i - 1].end >= _MIN_PAUSE]
    runs += [words[a:b] for a, b in pairwise([0, *pauses, len(words)]) if 0 < b - a < _RUN_LENGTH]
    stretches = (
        (run[0].start, run[-1].end)
        for run in runs
        if fmean(word.confidence for word in run) < _LOW_CONFIDENCE
    )
    return _joined(
        [(a, b) for a, b in stretches if not any(a < end and start < b for start, end in explained)]
    )


def _untranscribed(
    chunk: Chunk, words: Sequence[Word], explained: Sequence[_Stretch]
) -> Iterator[_Stretch]:
    """Enough speech without words, or a whole phrase, such as a reply of one word."""
    regions = tuple(chunk.recording_times(*region) for region in chunk.speech.regions)
    speech = Speech(chunk.speech.samples, regions)
    phrases = _joined(regions, _MIN_PAUSE)
    for unexplained in _between(_joined(explained), chunk.start, chunk.end):
        for start, end in skipped_stretches(words, speech, *unexplained, least=_MIN_PHRASE):
            has_phrase = any(start <= a <= b - _MIN_PHRASE and b <= end for a, b in phrases)
            if has_phrase or speech.spoken_seconds(start, end) >= MIN_SKIP:
                inside = [(a, b) for a, b in regions if a < end and start < b]
                yield max(start, inside[0][0]), min(end, inside[-1][1])


def _joined(stretches: Sequence[_Stretch], gap: float = 0.0) -> list[_Stretch]:
    """In order, with those that are at most `gap` seconds apart made one."""
    joined: list[_Stretch] = []
    for start, end in sorted(stretches):
        if joined and start - joined[-1][1] <= gap:
            start, earlier_end = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end))
    return joined


def _between(stretches: Sequence[_Stretch], start: float, end: float) -> Iterator[_Stretch]:
    """What the stretches, which are in order, leave of the time from `start` to `end`."""
    for first, last in stretches:
        yield start, first
        start = last
    yield start, end
