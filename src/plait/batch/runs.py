"""Transcribe recordings in turn, with the next few open so that they share batches."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from plait.corpus.manifest import Utterance
from plait.corpus.sounds import Sounds
from plait.engines import Recognizer
from plait.errors import AudioError
from plait.pipeline.longform import Transcription
from plait.pipeline.lookahead import BATCH_SECONDS
from plait.pipeline.progress import Options
from plait.pipeline.translate import translations, with_translations
from plait.translation import Translator
from plait.types.transcript import Segment, Transcript

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Outcome:
    """Damaged audio gives both a partial transcript and a failure."""

    transcript: Transcript | None = None
    failure: str | None = None


def in_turn(
    items: Iterable[_Item], start: Callable[[_Item], Transcription]
) -> Iterator[tuple[_Item, Transcription | AudioError]]:
    """The caller finishes each run before it takes the next."""
    ahead: deque[tuple[_Item, Transcription | AudioError]] = deque()

    def runs() -> list[Transcription]:
        return [run for _, run in ahead if isinstance(run, Transcription)]

    def is_full() -> bool:
        seconds = sum(run.audio.duration or 0 for run in runs()[1:])
        return len(ahead) >= size or seconds > 2 * BATCH_SECONDS  # not all of it is speech

    def first() -> tuple[_Item, Transcription | AudioError]:
        item, run = ahead.popleft()
        if isinstance(run, Transcription):
            run.batch_with(runs())
        return item, run

    size = 1
    for item in items:
        try:
            ahead.append((item, run := start(item)))
            size = run.batch_size
        except AudioError as error:
            ahead.append((item, error))
        while is_full():
            yield first()
    while ahead:
        yield first()


def outcomes(
    recordings: Iterable[Utterance],
    recognizer: Recognizer,
    options: Options,
    translator: Translator | None = None,
) -> Generator[tuple[Utterance, Outcome]]:
    """In the order given. A file is decoded once for stretches of it that follow each other."""
    sounds = Sounds(options.track)
    runs = in_turn(recordings, lambda own: Transcription(sounds.open(own), recognizer, options))
    for recording, run in runs:
        try:
            if isinstance(run, AudioError):
                raise run
            transcript = run.finish()
        except AudioError as error:
            yield recording, Outcome(failure=str(error))
            continue
        if translator:
            results = translations(transcript, run.audio, translator)
            transcript = with_translations(transcript, translator.target, results)
        damage = str(run.damage) if run.damage else None
        yield recording, Outcome(in_recording(transcript, recording), damage)


def in_recording(transcript: Transcript, recording: Utterance) -> Transcript:
    """Move the transcript of a stretch to the timeline of its whole file."""
    transcript = replace(transcript, audio=recording.path)
    if not recording.is_stretch:
        return transcript

    def later(seconds: float) -> float:
        return round(seconds + recording.start, 3)

    def moved(segment: Segment) -> Segment:
        words = (replace(own, start=later(own.start), end=later(own.end)) for own in segment.words)
        return replace(segment, words=tuple(words), channel=recording.channel or segment.channel)

    notices = (
        replace(own, start=later(own.start), end=later(own.end)) for own in transcript.notices
    )
    return replace(
        transcript,
        duration=later(transcript.duration),
        segments=tuple(map(moved, transcript.segments)),
        notices=tuple(notices),
    )
