"""A translation laid out in time, so that it can be written like a transcript."""

from dataclasses import replace
from itertools import accumulate, pairwise

from plait.text.languages import UNDETERMINED
from plait.text.words import split_words
from plait.transcript import Segment, Transcript, Word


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
    texts = split_words(segment.gloss or "")
    marks = [0, *accumulate(len(text) + 1 for text in texts)]
    times = (segment.start + (segment.end - segment.start) * m / (marks[-1] or 1) for m in marks)
    confidence = round(sum(word.confidence for word in segment.words) / len(segment.words), 3)
    return tuple(
        Word(text, round(start, 3), round(end, 3), language or UNDETERMINED, confidence)
        for text, (start, end) in zip(texts, pairwise(times), strict=True)
    )
