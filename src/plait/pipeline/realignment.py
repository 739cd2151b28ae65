"""Forced alignment of the words that a person typed, a segment at a time."""

from collections.abc import Sequence
from dataclasses import replace

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.arrays import AudioArray
from plait.audio.decode import Audio
from plait.engines import Recognizer
from plait.errors import AudioError, UsageError
from plait.formats.readers.drafts import has_untimed
from plait.pipeline.edits import edited_words
from plait.pipeline.excerpts import excerpt_start, excerpts
from plait.pipeline.forced import force
from plait.pipeline.retiming import with_times
from plait.types.progress import OnProgress, ignore_progress
from plait.types.transcript import Segment, Transcript, Word


def corrected_words(
    old: Sequence[Word],
    text: str,
    start: float,
    end: float,
    languages: Sequence[str],
    *,
    audio: Audio | None = None,
    audio_start: float = 0.0,
    recognizer: Recognizer | None = None,
) -> list[Word]:
    """The words of a segment from `start` to `end`, whose text was changed to `text`.

    Words that stay keep their times, languages and confidence. The others are tagged and get a
    confidence of 1. With `audio` and a recognizer that can align, they are timed by the sound, and
    otherwise by their lengths. `audio` may be an excerpt that begins at `audio_start`.
    """
    try:
        words = edited_words(old, text, (start, end), languages)
    except ValueError as error:
        raise UsageError(str(error)) from error
    if not (audio and recognizer and recognizer.capabilities.align and has_untimed(words)):
        return with_times(words)
    first, last = min(start, words[0].start), max(end, words[-1].end)
    heard = Segment((replace(words[0], start=first - audio_start, end=last - audio_start),))
    [(_, samples)] = excerpts([heard], audio)
    aligned = _aligned(words, samples, audio_start + excerpt_start(heard), recognizer)
    return aligned or with_times(words)


def realigned(
    transcript: Transcript,
    audio: Audio,
    recognizer: Recognizer,
    on_progress: OnProgress = ignore_progress,
) -> Transcript:
    """Time the untimed words by the sound. Those of a segment without speech stay untimed."""
    segments = list(transcript.segments)
    edited = [index for index, segment in enumerate(segments) if has_untimed(segment.words)]
    sounds = excerpts([segments[index] for index in edited], audio)
    for done, (position, samples) in enumerate(sounds, start=1):
        segment = segments[index := edited[position]]
        if words := _aligned(segment.words, samples, excerpt_start(segment), recognizer):
            segments[index] = replace(segment, words=tuple(words))
        on_progress("Aligning", done / len(edited))
    return replace(transcript, segments=tuple(segments))


def _aligned(
    words: Sequence[Word], samples: Samples, offset: float, recognizer: Recognizer
) -> list[Word] | None:
    """The whole segment is aligned, as the words that stay show where the new ones are."""
    try:
        timed = force(AudioArray(samples[None], SAMPLE_RATE), words, recognizer).words
    except AudioError:  # it has no speech
        return None
    return with_times(words, [(offset + word.start, offset + word.end) for word in timed])
