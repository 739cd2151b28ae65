"""Transcribe recordings in turn, with the next few open so that they share batches."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TypeVar

from plait.audio.inputs import AudioInput
from plait.batch.result import Result
from plait.corpus.audio_loader import AudioLoader
from plait.errors import AudioError
from plait.pipeline.longform import Transcription
from plait.pipeline.lookahead import BATCH_SECONDS
from plait.pipeline.speakers import is_speaker_failure
from plait.pipeline.transcriber import Transcriber
from plait.types.transcript import Segment, Transcript
from plait.types.utterance import Utterance

_Item = TypeVar("_Item")
_Run = Transcription | AudioError | None


def in_turn(
    items: Iterable[_Item], start: Callable[[_Item], Transcription | None]
) -> Iterator[tuple[_Item, _Run]]:
    """The caller finishes each run before it takes the next. An item may need none."""
    ahead: deque[tuple[_Item, _Run]] = deque()

    def runs() -> list[Transcription]:
        return [run for _, run in ahead if isinstance(run, Transcription)]

    def is_full() -> bool:
        seconds = sum(run.audio.duration or 0 for run in runs()[1:])
        return len(ahead) >= size or seconds > 2 * BATCH_SECONDS  # not all of it is speech

    def first() -> tuple[_Item, _Run]:
        item, run = ahead.popleft()
        if isinstance(run, Transcription):
            run.batch_with(runs())
        return item, run

    size = 1
    for item in items:
        try:
            ahead.append((item, run := start(item)))
            size = run.batch_size if run else size
        except AudioError as error:
            ahead.append((item, error))
        while is_full():
            yield first()
    while ahead:
        yield first()


def results_of(recordings: Iterable[Utterance], transcriber: Transcriber) -> Generator[Result]:
    """In the order given. A file is decoded once for stretches of it that follow each other."""
    loader = AudioLoader(transcriber.options.track)
    for recording, run in in_turn(recordings, lambda row: transcriber.start(loader.open(row))):
        result = _finished(str(recording.path), run)
        transcript = result.transcript and in_recording(result.transcript, recording)
        yield replace(result, transcript=transcript)


def results_in_memory(
    recordings: Iterable[AudioInput], transcriber: Transcriber, sample_rate: int | None
) -> Iterator[Result]:
    """The same for audio in any form. What is not a path is named by its index."""
    stream = partial(transcriber.stream, sample_rate=sample_rate)
    for (index, audio), run in in_turn(enumerate(recordings), lambda item: stream(item[1])):
        yield _finished(str(audio if isinstance(audio, str | PathLike) else index), run)


def _finished(name: str, run: _Run) -> Result:
    if not isinstance(run, Transcription):
        return Result(name, error=str(run))
    run.stage = name
    try:
        return result_of(name, run.finish(), run)
    except AudioError as error:
        return Result(name, error=str(error))


def result_of(name: str, transcript: Transcript, run: Transcription) -> Result:
    errors = [str(run.damage)] if run.damage else []
    for notice in filter(is_speaker_failure, transcript.notices):
        errors.append(f"{name}: transcribed, but {notice.message}")
    return Result(name, transcript, "; ".join(errors) or None)


def in_recording(transcript: Transcript, recording: Utterance) -> Transcript:
    """Move the transcript of a stretch to the timeline of its whole file."""
    transcript = replace(transcript, audio=recording.path)
    if not recording.is_stretch:
        return transcript

    def later(seconds: float) -> float:
        return round(seconds + recording.start, 3)

    def moved(segment: Segment) -> Segment:
        words = (replace(w, start=later(w.start), end=later(w.end)) for w in segment.words)
        return replace(segment, words=tuple(words), channel=recording.channel or segment.channel)

    notices = (replace(n, start=later(n.start), end=later(n.end)) for n in transcript.notices)
    return replace(
        transcript,
        duration=later(transcript.duration),
        segments=tuple(map(moved, transcript.segments)),
        notices=tuple(notices),
    )
