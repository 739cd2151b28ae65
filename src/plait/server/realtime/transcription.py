"""Transcribe a session's items in order, each as a live transcription of its own."""

from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

from plait.audio import SAMPLE_RATE
from plait.audio.pcm import PcmDecoder
from plait.audio.speech import FRAME
from plait.errors import PlaitError
from plait.pipeline.live.transcription import MAX_BACKLOG, LiveTranscription
from plait.pipeline.transcriber import Transcriber
from plait.server import openai_shapes
from plait.server.errors import ApiError
from plait.server.events import Event
from plait.server.realtime.buffer import Committed, Item, Sound
from plait.types.transcript import Notice, Word, space_between, text_of

_Timed = TypeVar("_Timed", Word, Notice)


@dataclass(frozen=True, eq=False)
class Setup:
    """What the session asked for when some sound came."""

    transcriber: Transcriber
    expected: tuple[str, ...]  # languages
    has_logprobs: bool


@dataclass
class _Result:
    """An item's transcript so far. Times count from the start of the session."""

    item: Item
    words: list[Word] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    sent: int = 0  # the words that have gone out in deltas
    error: PlaitError | None = None


@dataclass(frozen=True)
class _Run:
    live: LiveTranscription
    setup: Setup
    start: float  # seconds


class ItemTranscriber:
    """One thread may add while another polls."""

    def __init__(self) -> None:
        self._queue: deque[tuple[Sound | Committed, Setup, int]] = deque()
        self._added = self._taken = 0  # in samples; each thread writes only one of the two
        self._last_added: Setup | None = None
        self._result: _Result | None = None
        self._run: _Run | None = None
        self._heard: tuple[str, ...] = ()  # the languages of the turns before

    @property
    def is_full(self) -> bool:
        return self._added - self._taken > MAX_BACKLOG * SAMPLE_RATE

    def add(self, change: Sound | Committed, setup: Setup) -> None:
        # An entry takes memory however little sound it has, and more with settings of its own.
        least = FRAME if setup is self._last_added else SAMPLE_RATE
        size = max(least, len(change.samples) if isinstance(change, Sound) else 0)
        self._added, self._last_added = self._added + size, setup
        self._queue.append((change, setup, size))

    def poll(self) -> Iterator[Event]:
        while self._queue:
            change, setup, size = self._queue.popleft()
            if not (self._result and self._result.item is change.item):
                self._result, self._run = _Result(change.item), None
            result = self._result
            try:
                if not (result.error or result.item.is_cleared):
                    yield from self._recognize(change, setup, result)
            except PlaitError as error:
                result.error = error
            if isinstance(change, Committed):
                yield from _delta(result, setup)
                yield _outcome(result, setup)
            self._taken += size

    def _recognize(
        self, change: Sound | Committed, setup: Setup, result: _Result
    ) -> Iterator[Event]:
        # An update takes effect at once: many clients send sound before their first one.
        if (run := self._run) and (isinstance(change, Committed) or run.setup is not setup):
            run.live.close()
            yield from self._deltas(run, result)
            result.notices += (_delayed(n, run.start) for n in run.live.transcript.notices)
            self._heard = tuple(code for code in run.live.heard if code not in run.setup.expected)
            self._run = None
        if isinstance(change, Sound):
            self._run = run = self._run or self._start(setup, change.start / SAMPLE_RATE)
            run.live.feed(change.samples)
            yield from self._deltas(run, result)

    def _start(self, setup: Setup, start: float) -> _Run:
        heard = setup.expected + self._heard
        # A delta cannot be taken back, so partials would be of no use.
        live = LiveTranscription(setup.transcriber, PcmDecoder(), heard=heard, partials=False)
        return _Run(live, setup, start)

    def _deltas(self, run: _Run, result: _Result) -> Iterator[Event]:
        for update in run.live.poll():
            if result.item.is_cleared:
                return
            words = (word for segment in update.final for word in segment.words)
            result.words += (_delayed(word, run.start) for word in words)
            if result.item.is_announced:
                yield from _delta(result, run.setup)


def _delayed(timed: _Timed, seconds: float) -> _Timed:
    return replace(timed, start=round(timed.start + seconds, 3), end=round(timed.end + seconds, 3))


def _delta(result: _Result, setup: Setup) -> Iterator[Event]:
    """The words that have not been sent yet, if there are any."""
    if words := result.words[result.sent :]:
        space = space_between(result.words[result.sent - 1], words[0]) if result.sent else ""
        result.sent, logprobs = len(result.words), openai_shapes.word_logprobs(words, space)
        delta = _event("delta", result.item) | {"delta": space + text_of(words)}
        yield delta | ({"logprobs": logprobs} if setup.has_logprobs else {})


def _outcome(result: _Result, setup: Setup) -> Event:
    item = result.item
    if result.error:
        return _event("failed", item) | ApiError.of(result.error).body
    event = _event("completed", item) | {
        "transcript": text_of(result.words),
        "languages": openai_shapes.languages(result.words),
        "usage": {"type": "duration", "seconds": round((item.end - item.start) / SAMPLE_RATE, 3)},
        "words": list(map(openai_shapes.timed_word, result.words)),
    }
    if setup.has_logprobs:
        event["logprobs"] = openai_shapes.word_logprobs(result.words)
    if result.notices:
        event["notices"] = list(map(asdict, result.notices))
    return event


def _event(kind: str, item: Item) -> Event:
    kind = f"conversation.item.input_audio_transcription.{kind}"
    return {"type": kind, "item_id": item.id, "content_index": 0}
