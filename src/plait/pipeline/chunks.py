"""Pack the speech of a long recording into chunks that a recognizer takes in one go."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from plait.audio import Samples
from plait.audio.speech import FRAME_SECONDS, Frame
from plait.engines import Speech

# All in frames of 32 ms.
_MARGIN = 8  # kept on each side of speech, for soft onsets and endings
_MIN_PAUSE = 4  # anything shorter is a stop consonant
_MIN_SPEECH = 4
OVERLAP = 125  # 4 s heard twice where speech has to be cut without a pause

AROUND = 0.1  # seconds beside a segment that may hold some of its sound
_LONG_SILENCE = 5.0  # seconds: what follows is not worth waiting for


@dataclass(frozen=True)
class Chunk:
    """Speech with its long pauses shortened, and the way back to the recording's time."""

    speech: Speech
    frames: NDArray[np.int64]  # the place in the recording of each frame of `speech`
    is_cut: bool  # it ends in mid-speech, and the next chunk repeats its end

    @property
    def start(self) -> float:
        return float(self.frames[0] * FRAME_SECONDS)

    @property
    def end(self) -> float:
        return float((self.frames[-1] + 1) * FRAME_SECONDS)

    def recording_times(self, start: float, end: float) -> tuple[float, float]:
        """Map a stretch of the chunk to the recording. One over a cut-out pause includes it."""
        first = min(int(start / FRAME_SECONDS + 1e-6), len(self.frames) - 1)
        last = min(max(first, int(end / FRAME_SECONDS - 1e-6)), len(self.frames) - 1)
        return (
            start + int(self.frames[first] - first) * FRAME_SECONDS,
            end + int(self.frames[last] - last) * FRAME_SECONDS,
        )


@dataclass(frozen=True, slots=True)
class _Kept:
    index: int
    samples: Samples
    is_speech: bool


class Packer:
    """Makes chunks of at most `max_seconds`, cut at the longest pause late enough in each.

    `pause_threshold` says how long a silence ends a chunk early, given the seconds that it holds.
    `lead` asks for that many seconds before speech, if that is more than the usual margin.
    """

    def __init__(
        self,
        max_seconds: float,
        pause_threshold: Callable[[float], float] = lambda held: _LONG_SILENCE,
        lead: float = 0.0,
    ) -> None:
        self._limit = int(max_seconds / FRAME_SECONDS)
        self._pause_threshold = pause_threshold
        self._lead = max(_MARGIN, round(lead / FRAME_SECONDS))
        self._held: list[_Kept] = []
        self._silence: list[_Kept] = []  # since the margin after the last speech
        self._index = -1
        self._last_speech = -_MARGIN - 1

    @property
    def pause(self) -> float:
        """Seconds since anyone spoke."""
        return (self._index - self._last_speech) * FRAME_SECONDS

    def push(self, frame: Frame) -> list[Chunk]:
        self._hold(frame)
        held, limit = self._held, self._limit
        if len(held) <= limit:
            return self.flush() if self._is_over() else []
        cut = _best_pause(held[:limit])
        self._held = held[cut or limit - OVERLAP :]
        return list(_chunk(held[: cut or limit], is_cut=cut is None))

    def flush(self) -> list[Chunk]:
        held, self._held = self._held, []
        return list(_chunk(held, is_cut=False))

    def _hold(self, frame: Frame) -> None:
        self._index += 1
        kept = _Kept(self._index, frame.samples, frame.is_speech)
        if frame.is_speech:
            self._held += [*self._silence, kept]
            self._silence, self._last_speech = [], self._index
        elif self._held and self._index - self._last_speech <= _MARGIN:
            self._held.append(kept)
        else:
            self._silence = [*self._silence[1 - self._lead :], kept]

    def _is_over(self) -> bool:
        return self.pause + FRAME_SECONDS > self._pause_threshold(len(self._held) * FRAME_SECONDS)


class SlidingPacker(Packer):
    """Makes overlapping chunks: the last `window` seconds of an utterance, at every `step`.

    All are cut but the last, which a pause or a flush ends.
    """

    def __init__(
        self,
        window: float,
        step: float,
        pause_threshold: Callable[[float], float],
        lead: float = 0.0,
    ) -> None:
        super().__init__(window, pause_threshold, lead)
        self._step = round(step / FRAME_SECONDS)
        self._due = 0  # the index of the frame that ends the next step
        self._latest: Chunk | None = None  # of this utterance

    @property
    def until_step(self) -> float:
        """Seconds until the next chunk, if the speech goes on."""
        return (self._due - self._index) * FRAME_SECONDS

    def push(self, frame: Frame) -> list[Chunk]:
        if not self._held:
            self._due = self._index + self._step
        self._hold(frame)
        del self._held[: -self._limit]
        if self._is_over():
            return self.flush()
        if frame.is_speech and self._index >= self._due and (chunk := self.peek()):
            self._due, self._latest = self._index + self._step, chunk
            return [chunk]
        return []

    def peek(self) -> Chunk | None:
        """The window as it is now."""
        return next(_chunk(self._held, is_cut=True), None)

    def flush(self) -> list[Chunk]:
        # An utterance has to end even if its last window holds nothing but clicks.
        latest, self._latest = self._latest, None
        return super().flush() or ([replace(latest, is_cut=False)] if latest else [])


def pack(frames: Iterable[Frame], max_seconds: float, lead: float = 0.0) -> Iterator[Chunk]:
    packer = Packer(max_seconds, lead=lead)
    for frame in frames:
        yield from packer.push(frame)
    yield from packer.flush()


def _runs(held: list[_Kept], *, speech: bool) -> Iterator[tuple[int, int]]:
    start = 0
    for is_speech, run in groupby(kept.is_speech for kept in held):
        end = start + len(list(run))
        if is_speech == speech:
            yield start, end
        start = end


def _best_pause(held: list[_Kept]) -> int | None:
    """A long pause is likelier to end a sentence, and a late one leaves fewer chunks."""
    pauses = [
        ((end - start) * start, min(start + _MARGIN, (start + end + 1) // 2))
        for start, end in _runs(held, speech=False)
        if end - start >= _MIN_PAUSE and start > max(len(held) // 4, OVERLAP)
    ]
    return max(pauses)[1] if pauses else None


def _chunk(held: list[_Kept], *, is_cut: bool) -> Iterator[Chunk]:
    regions: list[tuple[int, int]] = []
    for start, end in _runs(held, speech=True):
        if regions and start - regions[-1][1] < _MIN_PAUSE:
            start = regions.pop()[0]
        regions.append((start, end))
    if any(end - start >= _MIN_SPEECH for start, end in regions):
        samples = np.concatenate([kept.samples for kept in held])
        times = tuple((start * FRAME_SECONDS, end * FRAME_SECONDS) for start, end in regions)
        yield Chunk(Speech(samples, times), np.array([kept.index for kept in held]), is_cut)
