"""A translation laid out in time, so that it can be written like a transcript."""

from dataclasses import replace
from itertools import accumulate, pairwise

from plait.text.languages import UNDETERMINED
from plait.text.words import is_attached, word_bounds
from plait.types.transcript import Segment, Transcript, Word


def translation_only(transcript: Transcript) -> Transcript:
    """A segment that has no translation stays as it was spoken."""
    segments = tuple(
        replace(segment, words=spread(segment, transcript.translated_to), translation=None)
        if segment.gloss
        else replace(segment, translation=None)
        for segment in transcript.segments
    )
    return replace(transcript, segments=segments, translated_to=None)


def without_translation(transcript: Transcript) -> Transcript:
    segments = tuple(replace(segment, translation=None) for segment in transcript.segments)
    return replace(transcript, segments=segments, translated_to=None)


def spread(segment: Segment, language: str | None) -> tuple[Word, ...]:
    """The words of the translation, which share the segment's time by their length."""
    gloss, code = segment.gloss or "", language or UNDETERMINED
    bounds = word_bounds(gloss)
    marks = [0, *accumulate(last - first + 1 for first, last in bounds)]
    times = (segment.start + (segment.end - segment.start) * m / (marks[-1] or 1) for m in marks)
    confidence = round(sum(word.confidence for word in segment.words) / len(segment.words), 3)
    return tuple(
        Word(
            gloss[first:last],
            round(start, 3),
            round(end, 3),
            code,
            confidence,
            attached=is_attached(gloss, first),
        )
        for (first, last), (start, end) in zip(bounds, pairwise(times), strict=True)
    )
