"""What the pipeline asks of a recognizer, whatever engine is behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from plait.audio import SAMPLE_RATE, Samples
from plait.corpus.manifest import Utterance
from plait.lm.rescoring import Rescorer
from plait.switching.detectors import Detector
from plait.transcript import Notice, Word


@dataclass(frozen=True)
class Speech:
    """Some seconds of sound, with any number of switches. Times count from its start."""

    samples: Samples
    regions: tuple[tuple[float, float], ...]  # where someone speaks; between them are pauses

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    def spoken_seconds(self, start: float, end: float) -> float:
        return sum(max(0.0, min(end, last) - max(start, first)) for first, last in self.regions)

    def between(self, start: float, end: float) -> "Speech":
        clipped = ((max(first, start), min(last, end)) for first, last in self.regions)
        regions = tuple((first - start, last - start) for first, last in clipped if first < last)
        return Speech(self.samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)], regions)


@dataclass(frozen=True)
class Hints:
    languages: tuple[str, ...] = ()  # the only ones to write; empty leaves the choice open
    heard: tuple[str, ...] = ()  # found earlier in the same recording, if the choice is open
    keywords: tuple[str, ...] = ()
    prompt: str = ""  # text in the style of the speech, or what was said before it
    is_partial: bool = False  # the words will be replaced, so speed counts for more than accuracy
    rescorer: Rescorer | None = None  # a language model, and its weight in the search
    verbatim: bool = False  # keep fillers and repetitions


@dataclass(frozen=True)
class Recognition:
    words: tuple[Word, ...]  # in order, none overlapping another
    languages: tuple[str, ...] = ()  # those heard clearly enough to expect them again
    notices: tuple[Notice, ...] = ()  # in order, and timed within the speech, as the words are


class Recognizer(Protocol):
    @property
    def engine(self) -> str: ...

    @property
    def languages(self) -> tuple[str, ...]:
        """Those that it can write."""

    @property
    def max_seconds(self) -> float:
        """The longest speech that `recognize` should be given."""

    def check(self, hints: Hints) -> None:
        """Raise `UsageError` for a language it does not know, or keywords it cannot use."""

    def recognize(self, speech: Speech, hints: Hints) -> Recognition: ...


def lead_seconds(recognizer: Recognizer) -> float:
    """The sound that a recognizer asks to hear before each stretch of speech, if it does ask."""
    return getattr(recognizer, "lead_seconds", 0.0)


@runtime_checkable
class Batcher(Protocol):
    """What a recognizer also offers if it is quicker on several pieces of speech at once."""

    @property
    def batch_size(self) -> int: ...

    def recognize_all(self, batch: Sequence[tuple[Speech, Hints]]) -> list[Recognition]:
        """For each, just what `recognize` gives."""


def batch_size(recognizer: Recognizer) -> int:
    return recognizer.batch_size if isinstance(recognizer, Batcher) else 1


def recognize_all(
    recognizer: Recognizer, batch: Sequence[tuple[Speech, Hints]]
) -> list[Recognition]:
    if isinstance(recognizer, Batcher):
        return recognizer.recognize_all(batch)
    return [recognizer.recognize(speech, hints) for speech, hints in batch]


@runtime_checkable
class Aligner(Protocol):
    """What a recognizer also offers if it can time words that it is given."""

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        """The same words, in order and none overlapping, with their times and confidences."""


@runtime_checkable
class Listener(Recognizer, Protocol):
    """What a recognizer also offers if it was trained to give each frame a language."""

    hears_languages: bool
    language_rate: float  # frames a second
    detector: Detector

    def language_scores(self, samples: Samples) -> NDArray[np.float32]:
        """Log probabilities, as [frames, languages + 1]. The last is silence."""

    def aligned_languages(self, samples: Samples, utterance: Utterance) -> NDArray[np.intp]:
        """For each frame an index into those, by a forced alignment of the text."""


@runtime_checkable
class Interpreter(Protocol):
    """What a recognizer also offers if it can put speech into English."""

    @property
    def can_interpret(self) -> bool: ...

    def interpret(self, samples: Samples, language: str, prompt: str = "") -> str:
        """Translate about a sentence, which is mostly in `language`."""
