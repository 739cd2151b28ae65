"""Transcribe a recording of any length, a chunk at a time, in constant memory."""

import asyncio
import heapq
import math
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.channels import mono
from plait.audio.decode import Audio, AudioFile
from plait.audio.speech import detect_speech
from plait.errors import DamagedAudioError
from plait.options import Channels
from plait.pipeline.chunks import Chunk, pack
from plait.pipeline.lookahead import Lookahead
from plait.pipeline.step import Progress, advance
from plait.types.transcript import Notice, NoticeKind, Segment, Transcript

if TYPE_CHECKING:
    from plait.pipeline.transcriber import Transcriber


class Transcription:
    """A run over one recording. Iterate to decode it and get segments in order of time."""

    def __init__(
        self, audio: Audio, transcriber: "Transcriber", done: Progress | None = None
    ) -> None:
        self._stages = transcriber.stages
        transcriber.check()
        recognizer, options = transcriber.recognizer, transcriber.options
        self.audio = audio
        # Replaced whole after each chunk, so that an interrupt never finds it half updated.
        self.progress = done or Progress()
        self.stage = "Transcribing"  # what its progress is reported as
        self.damage: DamagedAudioError | None = None
        self.batch_size = recognizer.capabilities.batch_size
        self._recognizer = recognizer
        self._transcriber = transcriber
        self._result: Transcript | None = None
        self._samples_read = 0
        self.is_finished = False
        self._is_separate = options.channels == Channels.SEPARATE and audio.channels > 1
        self._ahead = Lookahead(
            self._remaining(), recognizer, lambda: transcriber.hints(self.progress.heard)
        )
        self._segments = self._run()

    def __iter__(self) -> "Transcription":
        return self

    def __next__(self) -> Segment:
        return next(self._segments)

    async def __aiter__(self) -> AsyncIterator[Segment]:
        """The segments, decoded in another thread."""
        while segment := await asyncio.to_thread(next, self, None):
            yield segment

    def batch_with(self, later: Iterable["Transcription"]) -> None:
        """Fill this run's batches from runs with the same recognizer, which keep the results."""
        self._ahead.others = [other._ahead for other in later]

    def finish(self) -> Transcript:
        """Decode what is left, and then run the stages that need the whole, such as translation."""
        if not self._result:
            for _ in self:
                pass
            transcript = self.transcript
            for stage in self._stages:
                transcript = stage(transcript, self.audio)
            self._result = transcript
        return self._result

    @property
    def transcript(self) -> Transcript:
        """What has been decoded so far. It is marked partial until the run is complete."""
        if self._result:
            return self._result
        duration = self._samples_read / SAMPLE_RATE
        notices = self.progress.notices
        if not self.is_finished:
            duration = max(duration, self.progress.seconds, self.audio.duration or 0)
        elif self.damage:
            notices += (Notice(duration, duration, self.damage.cause, NoticeKind.DAMAGED_AUDIO),)
        transcript = Transcript(
            duration=round(duration, 3),
            segments=tuple(sorted(self.progress.segments, key=_start)),
            notices=notices,
            partial=not self.is_finished or self.damage is not None,
            provenance=self._transcriber.provenance,
        )
        return with_source(transcript, self.audio, self._transcriber.options.track)

    def _run(self) -> Iterator[Segment]:
        waiting = sorted(self.progress.segments, key=_start)
        on_progress, duration = self._transcriber.on_progress, self.audio.duration or math.inf
        on_progress(self.stage, 0.0)
        for chunk, channel, result in self._ahead:
            on_progress(self.stage, min(chunk.end / duration, 0.99))
            done = self.progress
            self.progress = advance(done, chunk, result, self._transcriber, channel)
            while waiting and waiting[0].start <= chunk.start:
                yield waiting.pop(0)
            waiting = sorted([*waiting, *self.progress.segments[len(done.segments) :]], key=_start)
            if not self._is_separate:  # no other channel can have spoken earlier
                yield from waiting
                waiting = []
        self.is_finished = True
        on_progress(self.stage, 1.0)
        yield from waiting

    def _remaining(self) -> Iterator[tuple[Chunk, int | None]]:
        channels = range(1, self.audio.channels + 1) if self._is_separate else [None]
        chunks = heapq.merge(*map(self._chunks, channels), key=lambda pair: pair[0].start)
        # A resumed run finds the same chunks again, which costs little beside decoding them.
        return islice(chunks, self.progress.chunks, None)

    def _chunks(self, channel: int | None) -> Iterator[tuple[Chunk, int | None]]:
        frames = detect_speech(mono(self._blocks(), channel))
        capabilities = self._recognizer.capabilities
        chunks = pack(frames, capabilities.max_seconds, capabilities.lead_seconds)
        return ((chunk, channel) for chunk in chunks)

    def _blocks(self) -> Iterator[Samples]:
        samples = 0
        try:
            for block in self.audio.blocks():
                samples += block.shape[1]
                self._samples_read = max(self._samples_read, samples)
                yield block
        except DamagedAudioError as error:
            self.damage = error


def with_source(transcript: Transcript, audio: Audio, chosen_track: int | None) -> Transcript:
    """Link a transcript to its file and track. A default track gets a notice."""
    if not isinstance(audio, AudioFile):
        return replace(transcript, track=chosen_track)
    if audio.track_notice and not chosen_track:
        notice = Notice(0, transcript.duration, audio.track_notice, NoticeKind.OTHER_TRACKS)
        transcript = replace(transcript, notices=(notice, *transcript.notices))
    return replace(transcript, audio=audio.file, track=audio.track if audio.tracks > 1 else None)


def _start(segment: Segment) -> float:
    return segment.start
