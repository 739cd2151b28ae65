"""The streaming recogniser."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.pcm import PcmDecoder
from plait.audio.speech import Frame, SpeechDetector
from plait.engines import Hints, Recognition
from plait.errors import UsageError
from plait.pipeline.chunks import Chunk, SlidingPacker
from plait.pipeline.live.finals import (
    MAX_SENTENCE,
    STEP,
    WINDOW,
    Finals,
    finalise,
    hypothesis_of,
)
from plait.pipeline.live.pace import Pace
from plait.pipeline.live.partials import Partial
from plait.pipeline.live.recent import RecentAudio
from plait.pipeline.lookahead import Lookahead
from plait.pipeline.translate import FOR_LIVE, Translation
from plait.types.transcript import Notice, NoticeKind, Segment, Transcript, Word, with_notice

if TYPE_CHECKING:
    from plait.pipeline.transcriber import Transcriber

# All in seconds.
MAX_BACKLOG = 300.0
_MAX_WAIT = 0.2
# The pause that ends an utterance, by its length. A few words alone are easily misheard.
_LENGTHS, _PAUSES = (1.2, 2.2, 4.0), (0.8, 0.42, 0.35)


@dataclass(frozen=True)
class Update:
    """What one piece of work has added to a live transcript."""

    final: tuple[Segment, ...] = ()  # new, and never to change; each is a sentence or a part of one
    partial: tuple[Word, ...] = ()  # what follows the final words; it replaces the last partial
    translated: tuple[Segment, ...] = ()  # earlier final segments, now with their translations
    notices: tuple[Notice, ...] = ()  # new, or longer than they were
    lag: float = 0.0  # the seconds of audio that came while this waited and was worked on
    mid_sentence: bool = False  # the next final segment goes on with the sentence of the last


class LiveTranscription:
    """Feed it audio, and iterate or poll for updates, in the same thread or in another.

    A sliding window of speech is recognised at steps that the audio fixes, so final words depend
    on the audio alone. How it was cut into pieces, and the speed of the machine, change only the
    partials.
    """

    def __init__(
        self,
        transcriber: "Transcriber",
        pcm: PcmDecoder,
        *,
        heard: tuple[str, ...] = (),
        partials: bool = True,
    ) -> None:
        """`heard` are languages to expect. Without `partials`, no time is spent between steps."""
        translator = transcriber.translator
        transcriber.check()
        self._transcriber = transcriber
        self._recognizer = recognizer = transcriber.recognizer
        self._translation = Translation(translator, FOR_LIVE) if translator else None
        self._has_partials = partials and not recognizer.capabilities.is_metered
        self._expected = heard

        self._input = threading.Condition()  # guards this group
        self._pcm = pcm
        self._detector = SpeechDetector()
        window = min(WINDOW, recognizer.capabilities.max_seconds)
        lead = recognizer.capabilities.lead_seconds
        self._packer = SlidingPacker(window, STEP, _pause_threshold, lead)
        self._windows: deque[tuple[Chunk, float]] = deque()  # each with the time it was whole
        self._untranslated: deque[tuple[int, Samples]] = deque()  # by the index of the segment
        self._updates: deque[Update] = deque()
        self._gaps: tuple[Notice, ...] = ()
        self._samples = 0
        self._is_closed = False

        self._work = threading.Lock()  # and this one
        self._finals = Finals(scripts=transcriber.options.scripts)
        self._partial = Partial()
        self._results: Iterator[tuple[Chunk, int | None, Recognition]] = iter(())
        self._recent = RecentAudio(MAX_SENTENCE + WINDOW)
        self._pace = Pace(lambda: self.seconds)

    @property
    def seconds(self) -> float:
        """The length of the audio fed so far."""
        return self._samples / SAMPLE_RATE

    @property
    def heard(self) -> tuple[str, ...]:
        """The languages to expect: those that were given, and those detected clearly since."""
        return tuple(dict.fromkeys(self._expected + self._finals.heard))

    @property
    def transcript(self) -> Transcript:
        """The final words so far. It is partial until the input is closed and all worked off."""
        with self._input:
            return Transcript(
                duration=round(self.seconds, 3),
                segments=self._finals.segments,
                notices=self._finals.notices + self._gaps,
                partial=not self._is_closed or bool(self._windows),
                translated_to=self._translation.target if self._translation else None,
                provenance=self._transcriber.provenance,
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
            self._updates.append(self._with_partial(Update(notices=self._gaps[-1:])))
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
        was_closed = False
        while not was_closed:
            was_closed = self._wait()
            yield from self.poll()

    async def __aiter__(self) -> AsyncIterator[Update]:
        """The same, with the work done in another thread."""
        was_closed = False
        while not was_closed:
            # A thread cannot be cancelled, so it must not wait for long.
            was_closed = await asyncio.to_thread(self._wait, _MAX_WAIT)
            updates = self.poll()
            while update := await asyncio.to_thread(next, updates, None):
                yield update

    def poll(self) -> Iterator[Update]:
        """Do the work that is due, without waiting for more audio."""
        while self._updates or self._step() or self._updates:
            yield self._updates.popleft()

    def finish(self) -> Transcript:
        self.close()
        for _ in self:
            pass
        return self.transcript

    def _wait(self, timeout: float | None = None) -> bool:
        """Wait until there is work. Returns whether the input is closed."""
        with self._input:
            self._input.wait_for(lambda: self._updates or self._job() or self._is_closed, timeout)
            return self._is_closed

    def _hear(self, samples: Samples) -> None:
        self._samples += len(samples)
        self._pack(self._detector.push(samples))

    def _pack(self, frames: list[Frame]) -> None:
        self._queue([chunk for frame in frames for chunk in self._packer.push(frame)])

    def _queue(self, chunks: list[Chunk]) -> None:
        self._windows += [(chunk, self.seconds) for chunk in chunks]
        self._input.notify_all()

    def _backlog(self) -> float:
        with self._input:
            untranslated = sum(len(samples) for _, samples in self._untranslated)
            return len(self._windows) * STEP + untranslated / SAMPLE_RATE

    def _job(self) -> Callable[[], Update] | None:
        """Final words come first, and partials only out of the time that is left."""
        with self._input:
            if self._windows:
                return self._finalise
            if self._untranslated:
                return partial(self._translate, *self._untranslated[0])
            if self._pace.owed or not self._has_partials:
                return None
            window = self._partial.next_window(self._packer, self.seconds)
            return partial(self._revise_partial, window) if window else None

    def _step(self) -> bool:
        with self._work:
            if not (job := self._job()):
                return False
            with self._input:
                since = self._windows[0][1] if self._windows else self.seconds
            notices = self._finals.notices
            with self._pace.working():
                update = job()
            new = self._finals.notices[max(0, len(notices) - 1) :]
            update = replace(
                self._with_partial(update),
                notices=tuple(notice for notice in new if notice not in notices[-1:]),
                lag=round(self._pace.spoken - since, 3),
            )
            with self._input:
                self._updates.append(update)
                self._input.notify_all()
        return True

    def _with_partial(self, update: Update) -> Update:
        """A translation belongs to one final segment, so with a translator that is a sentence."""
        if self._translation:
            return replace(update, partial=self._finals.unfinished + self._partial.words)
        is_unfinished = bool(self._finals.unfinished)
        return replace(update, partial=self._partial.words, mid_sentence=is_unfinished)

    def _recognize_next(self) -> tuple[Chunk, Recognition]:
        """Windows that have piled up are recognised in batches, which costs less."""
        while not (recognised := next(self._results, None)):
            with self._input:
                count = 1 + self._recognizer.capabilities.batch_size  # the first goes alone
                first = islice(self._windows, count)
                waiting = iter([(window, None) for window, _ in first])
            self._results = iter(Lookahead(waiting, self._recognizer, self._hints))
        window, _, result = recognised
        return window, result

    def _hints(self) -> Hints:
        return self._transcriber.hints(self.heard)

    def _finalise(self) -> Update:
        started, first = time.monotonic(), len(self._finals.sentences)
        window, result = self._recognize_next()
        hypothesis = hypothesis_of(window, result, self._transcriber)
        finals, added = finalise(self._finals, window, hypothesis)
        ended = finals.sentences[first:]
        if self._translation:
            self._recent.add(window)
        with self._input:
            self._finals = finals
            self._partial = Partial(finals.pending, window.end, time.monotonic() - started)
            self._windows.popleft()
            for index, sentence in enumerate(ended if self._translation else (), start=first):
                self._untranslated.append((index, self._recent.of(sentence)))
        return Update(final=ended if self._translation else added)

    def _translate(self, index: int, samples: Samples) -> Update:
        assert self._translation
        segments, notices = list(self._finals.sentences), self._finals.notices
        result = self._translation.attempt(segments[index], samples)
        if isinstance(result, Notice):
            notices = with_notice(notices, result, gap=np.inf)
        else:
            segments[index] = result
        with self._input:
            self._finals = replace(self._finals, sentences=tuple(segments), notices=notices)
            self._untranslated.popleft()
        return Update(translated=() if isinstance(result, Notice) else (result,))

    def _revise_partial(self, window: Chunk) -> Update:
        started = time.monotonic()
        hints = replace(self._hints(), is_partial=True)
        [result] = self._recognizer.recognize([(window.speech, hints)])
        words = self._finals.following(window, hypothesis_of(window, result, self._transcriber))
        self._partial = Partial(tuple(words), window.end, time.monotonic() - started)
        return Update()


def _pause_threshold(held: float) -> float:
    return float(np.interp(held, _LENGTHS, _PAUSES))
