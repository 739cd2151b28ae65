"""The streaming recogniser."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.pcm import PcmDecoder
from plait.audio.speech import Frame, SpeechDetector
from plait.engines import Recognizer, lead_seconds
from plait.errors import UsageError
from plait.pipeline.chunks import Chunk, Packer
from plait.pipeline.live.drafts import Draft
from plait.pipeline.live.pace import Pace
from plait.pipeline.progress import Options, Progress, advance
from plait.pipeline.translate import FOR_LIVE, Translation
from plait.transcript import Notice, NoticeKind, Segment, Transcript, Word, with_notice
from plait.translation import Translator

# All in seconds.
_MAX_UTTERANCE = 15.0
MAX_BACKLOG = 300.0
# The pause that ends an utterance, by its length. A few words alone are easily misheard.
_LENGTHS, _PAUSES = (1.2, 2.2, 4.0, 10.0), (0.8, 0.42, 0.35, 0.2)


@dataclass(frozen=True)
class Update:
    """What one piece of work has added to a live transcript."""

    final: tuple[Segment, ...] = ()  # new, and never to change
    partial: tuple[Word, ...] = ()  # what follows the final words; it replaces the last partial
    translated: tuple[Segment, ...] = ()  # earlier final segments, now with their translations
    notices: tuple[Notice, ...] = ()  # new, or longer than they were
    lag: float = 0.0  # the seconds of audio that came while this waited and was worked on


class LiveTranscription:
    """Feed it audio, and iterate or poll for updates, in the same thread or in another.

    Final words depend on the audio alone. How it was cut into pieces, and the speed of the
    machine, change only the partials.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        options: Options,
        pcm: PcmDecoder,
        translator: Translator | None = None,
    ) -> None:
        recognizer.check(options.hints())
        self._recognizer = recognizer
        self._options = options
        self._translation = Translation(translator, FOR_LIVE) if translator else None

        self._input = threading.Condition()  # guards this group
        self._pcm = pcm
        self._detector = SpeechDetector()
        self._packer = Packer(
            min(_MAX_UTTERANCE, recognizer.max_seconds), _patience, lead_seconds(recognizer)
        )
        self._utterances: deque[tuple[Chunk, float]] = deque()  # each with the time it was whole
        self._untranslated: deque[tuple[int, Samples]] = deque()  # by the index of the segment
        self._updates: deque[Update] = deque()
        self._gaps: tuple[Notice, ...] = ()
        self._samples = 0
        self._is_closed = False

        self._work = threading.Lock()  # and this one
        self._progress = Progress()
        self._draft = Draft()
        self._pace = Pace(lambda: self.seconds)

    @property
    def seconds(self) -> float:
        """The length of the audio fed so far."""
        return self._samples / SAMPLE_RATE

    @property
    def transcript(self) -> Transcript:
        """The final words so far. It is partial until the input is closed and all worked off."""
        with self._input:
            return Transcript(
                duration=round(self.seconds, 3),
                segments=self._progress.segments,
                notices=self._progress.notices + self._gaps,
                partial=not self._is_closed or bool(self._utterances),
                translated_to=self._translation.target if self._translation else None,
            )

    def feed(self, piece: bytes | np.ndarray) -> None:
        """Returns at once, unless `MAX_BACKLOG` seconds of speech wait: then it helps first."""
        while self._backlog() > MAX_BACKLOG:
            self._step()
        with self._input:
            if self._is_closed:
                raise UsageError("this live transcription is closed")
            self._hear(self._pcm.push(piece))

    def report_gap(self) -> None:
        """Put on record that the source has lost audio at this point."""
        with self._input:
            now = round(self.seconds, 3)
            notice = Notice(now, now, "some audio was lost", NoticeKind.LOST_AUDIO)
            self._gaps = with_notice(self._gaps, notice)
            self._updates.append(Update(partial=self._draft.words, notices=self._gaps[-1:]))
            self._input.notify_all()

    def flush(self) -> None:
        """End the utterance here, without waiting for a pause."""
        with self._input:
            self._queue(self._packer.flush())

    def close(self) -> None:
        """Say that no more audio comes. Iteration ends when all that was fed is final."""
        with self._input:
            if not self._is_closed:
                self._hear(self._pcm.finish())
                self._pack(self._detector.finish())
                self._is_closed = True
                self.flush()

    def __iter__(self) -> Iterator[Update]:
        """Do the work, and wait for audio when there is none."""
        while True:
            with self._input:
                self._input.wait_for(lambda: self._updates or self._job() or self._is_closed)
                was_closed = self._is_closed
            yield from self.poll()
            if was_closed:
                return

    def poll(self) -> Iterator[Update]:
        """Do the work that is due, without waiting for more audio."""
        while self._updates or self._step() or self._updates:
            yield self._updates.popleft()

    def finish(self) -> Transcript:
        self.close()
        for _ in self:
            pass
        return self.transcript

    def _hear(self, samples: Samples) -> None:
        self._samples += len(samples)
        self._pack(self._detector.push(samples))

    def _pack(self, frames: list[Frame]) -> None:
        self._queue([chunk for frame in frames for chunk in self._packer.push(frame)])

    def _queue(self, chunks: list[Chunk]) -> None:
        self._utterances += [(chunk, self.seconds) for chunk in chunks]
        self._input.notify_all()

    def _backlog(self) -> float:
        with self._input:
            waiting = [chunk.speech.samples for chunk, _ in self._utterances]
            waiting += [samples for _, samples in self._untranslated]
        return sum(map(len, waiting)) / SAMPLE_RATE

    def _job(self) -> Callable[[], Update] | None:
        """Final words come first, and partials only out of the time that is left."""
        with self._input:
            if self._utterances:
                return partial(self._finalise, self._utterances[0][0])
            if self._untranslated:
                return partial(self._translate, *self._untranslated[0])
            chunk = None if self._pace.owed else self._draft.next_chunk(self._packer, self.seconds)
            return partial(self._redraft, chunk) if chunk else None

    def _step(self) -> bool:
        with self._work:
            if not (job := self._job()):
                return False
            with self._input:
                since = self._utterances[0][1] if self._utterances else self.seconds
            notices = self._progress.notices
            with self._pace.working():
                update = job()
            new = self._progress.notices[max(0, len(notices) - 1) :]
            update = replace(
                update,
                partial=self._draft.words,
                notices=tuple(notice for notice in new if notice not in notices[-1:]),
                lag=round(self._pace.spoken - since, 3),
            )
            with self._input:
                self._updates.append(update)
                self._input.notify_all()
        return True

    def _finalise(self, chunk: Chunk) -> Update:
        first = len(self._progress.segments)
        result = self._recognizer.recognize(chunk.speech, self._options.hints(self._progress.heard))
        progress = advance(self._progress, chunk, result, self._options)
        final = progress.segments[first:]
        with self._input:
            self._progress, self._draft = progress, Draft()
            self._utterances.popleft()
            for index, segment in enumerate(final if self._translation else (), start=first):
                self._untranslated.append((index, chunk.around(segment.start, segment.end)))
        return Update(final=final)

    def _translate(self, index: int, samples: Samples) -> Update:
        assert self._translation
        segments, notices = list(self._progress.segments), self._progress.notices
        result = self._translation.attempt(segments[index], samples)
        if isinstance(result, Notice):
            notices = with_notice(notices, result, gap=np.inf)
        else:
            segments[index] = result
        with self._input:
            self._progress = replace(self._progress, segments=tuple(segments), notices=notices)
            self._untranslated.popleft()
        return Update(translated=() if isinstance(result, Notice) else (result,))

    def _redraft(self, chunk: Chunk) -> Update:
        started = time.monotonic()
        words = self._draft.revise(chunk, self._recognizer, self._options, self._progress)
        self._draft = self._draft.followed_by(words, chunk, time.monotonic() - started)
        return Update()


def _patience(held: float) -> float:
    return float(np.interp(held, _LENGTHS, _PAUSES))
