"""The input audio buffer, and the voice activity detection that cuts it into turns.

Positions are counts of samples since the session began.
"""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.speech import FRAME, SpeechDetector
from plait.server.realtime.session import TurnDetection

SAMPLES_PER_MS = SAMPLE_RATE // 1000
_MIN_SPEECH = 4 * FRAME  # a shorter sound is a click, and starts no turn
_LEAD = 1500 * SAMPLES_PER_MS  # recognised before a turn, as the detector can be a word late


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(10)}"


@dataclass(eq=False)
class Item:
    """One turn of the conversation."""

    start: int
    end: int = 0  # once it is committed
    id: str = field(default_factory=lambda: new_id("item"))
    is_announced: bool = False  # the client expects deltas for it
    is_cleared: bool = False


@dataclass(frozen=True)
class Sound:
    item: Item
    start: int
    samples: Samples


@dataclass(frozen=True)
class SpeechStarted:
    item: Item
    at: int


@dataclass(frozen=True)
class SpeechStopped:
    item: Item


@dataclass(frozen=True)
class Committed:
    item: Item


Change = Sound | SpeechStarted | SpeechStopped | Committed


class InputBuffer:
    """Hands sound on as soon as its item is known, so that it is recognised before the commit."""

    def __init__(self) -> None:
        self.is_speaking = False
        self._item: Item | None = None
        self._samples = np.zeros(0, np.float32)  # those that have not been handed on
        self._start = 0  # of those
        self._detector: SpeechDetector | None = None
        self._judged = 0  # the end of the detector's last frame
        self._contrary = 0  # the length of the pause within a turn, or of the speech outside one

    @property
    def is_empty(self) -> bool:
        return not (self._item or len(self._samples))

    def append(self, samples: Samples, detection: TurnDetection | None) -> Iterator[Change]:
        if detection and not self._detector:
            self._detector, self._judged = SpeechDetector(), self._end
        self._samples = np.concatenate([self._samples, samples])
        if not detection:
            self._detector, self.is_speaking, self._contrary = None, False, 0
        else:
            assert self._detector
            for frame in self._detector.push(samples):
                yield from self._judge(frame.is_speech, detection)
        if len(self._samples) and (self._item or not detection):
            yield self._hand_on(self._end)

    def commit(self) -> Iterator[Change]:
        sound = self._hand_on(self._end)
        self._end_item()
        yield from (sound, Committed(sound.item))

    def clear(self) -> None:
        if self._item:
            self._item.is_cleared = True
        self._take(self._end)
        self._end_item()

    @property
    def _end(self) -> int:
        return self._start + len(self._samples)

    def _judge(self, is_speech: bool, detection: TurnDetection) -> Iterator[Change]:
        self._judged += FRAME
        self._contrary = self._contrary + FRAME if is_speech != self.is_speaking else 0
        if self.is_speaking:
            if self._contrary >= max(FRAME, detection.silence_ms * SAMPLES_PER_MS):
                sound = self._hand_on(self._judged)
                self._end_item()
                yield from (sound, SpeechStopped(sound.item), Committed(sound.item))
            return
        onset, padding = self._judged - self._contrary, detection.prefix_padding_ms * SAMPLES_PER_MS
        if not self._item:
            self._take(onset - max(padding, _LEAD))
        if self._contrary >= _MIN_SPEECH:
            self._item = self._item or Item(max(self._start, onset - padding))
            self.is_speaking, self._contrary = True, 0
            yield SpeechStarted(self._item, max(self._item.start, onset - padding))

    def _hand_on(self, until: int) -> Sound:
        self._item = self._item or Item(self._start)
        return Sound(self._item, self._start, self._take(until))

    def _take(self, until: int) -> Samples:
        taken, self._samples = np.split(self._samples, [max(0, until - self._start)])
        self._start += len(taken)
        return taken

    def _end_item(self) -> None:
        if self._item:
            self._item.end = self._start
        self._item, self.is_speaking, self._contrary = None, False, 0
