"""Transcribe a recording of any length, a chunk at a time, in constant memory."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.channels import mono
from plait.audio.decode import Audio, AudioFile
from plait.audio.speech import detect_speech
from plait.engines import Recognizer
from plait.errors import DamagedAudioError
from plait.files import is_stream
from plait.pipeline.chunks import Chunk, pack
from plait.pipeline.lookahead import Lookahead
from plait.pipeline.progress import Channels, Options, Progress, advance
from plait.types.transcript import Notice, NoticeKind, Segment, Transcript


class Transcription:
    """A run over one recording. Iterate to decode it and get segments in order of time."""

    def __init__(
        self, audio: Audio, recognizer: Recognizer, options: Options, done: Progress | None = None
    ) -> None:
        recognizer.capabilities.check(options.hints())
        self.audio = audio
        # Replaced whole after each chunk, so that an interrupt never finds it half updated.
        self.progress = done or Progress()
        self.damage: DamagedAudioError | None = None
        self.batch_size = recognizer.capabilities.batch_size
        self._recognizer = recognizer
        self._options = options
        self._samples_read = 0
        self.is_finished = False
        self._is_separate = options.channels == Channels.SEPARATE and audio.channels > 1
        self._ahead = Lookahead(
            self._remaining(), recognizer, lambda: options.hints(self.progress.heard)
        )
        self._segments = self._run()

    def __iter__(self) -> "Transcription":
        return self

    def __next__(self) -> Segment:
        return next(self._segments)

    def batch_with(self, later: Iterable["Transcription"]) -> None:
        """Fill this run's batches from runs with the same recognizer, which keep the results."""
        self._ahead.others = [other._ahead for other in later]

    def finish(self) -> Transcript:
        for _ in self:
            pass
        return self.transcript

    @property
    def transcript(self) -> Transcript:
        """What has been decoded so far. It is marked partial until the run is complete."""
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
        )
        return with_source(transcript, self.audio, self._options.track)

    def _run(self) -> Iterator[Segment]:
        waiting = sorted(self.progress.segments, key=_start)
        for chunk, channel, result in self._ahead:
            done = self.progress
            self.progress = advance(done, chunk, result, self._options, channel)
            while waiting and waiting[0].start <= chunk.start:
                yield waiting.pop(0)
            waiting = sorted([*waiting, *self.progress.segments[len(done.segments) :]], key=_start)
            if not self._is_separate:  # no other channel can have spoken earlier
                yield from waiting
                waiting = []
        self.is_finished = True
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
    path = None if is_stream(audio.path) else audio.path
    return replace(transcript, audio=path, track=audio.track if audio.tracks > 1 else None)


def _start(segment: Segment) -> float:
    return segment.start
