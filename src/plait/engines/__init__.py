"""The engine contract: a batch of speech goes in, and ranked hypotheses come out.

`loading.py` has the table of engines, and `tests/engines/test_contract.py` holds each to this.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from plait.audio import SAMPLE_RATE, Samples
from plait.lm.rescoring import Rescorer
from plait.switching.detectors import Detector
from plait.types.transcript import Notice, Word
from plait.types.utterance import Utterance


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
    heard: tuple[str, ...] = ()  # languages detected earlier in the recording, if none is declared
    keywords: tuple[str, ...] = ()
    prompt: str = ""  # text in the style of the speech, or what was said before it
    is_partial: bool = False  # the words will be replaced, so speed counts for more than accuracy
    rescorer: Rescorer | None = None  # a language model, and its weight in the search
    verbatim: bool = False  # keep fillers and repetitions
    n_best: int = 1  # the most hypotheses to return; it never changes the best one


@dataclass(frozen=True)
class Hypothesis:
    words: tuple[Word, ...]  # in order, none overlapping another
    score: float = 0.0  # a log score, comparable only with others for the same speech


@dataclass(frozen=True)
class Recognition:
    """The result for one piece of speech.

    Alternatives cost time, so they are built only when `Hints.n_best` asks for them, and only from
    what the search has kept. Their texts differ, and their times may be coarser than the best's.
    """

    hypotheses: tuple[Hypothesis, ...]  # at least one, and the best first
    languages: tuple[str, ...] = ()  # those detected clearly enough to expect them again
    notices: tuple[Notice, ...] = ()  # in order, and timed within the speech, as the words are
    # Language-ID log posteriors at `Capabilities.frame_rate`, as [frames, languages + 1]. The
    # columns are `Capabilities.languages`, and then silence.
    frame_scores: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(
        cls, words: Iterable[Word], languages: Iterable[str] = (), notices: Iterable[Notice] = ()
    ) -> "Recognition":
        """A result with one hypothesis."""
        return cls((Hypothesis(tuple(words)),), tuple(languages), tuple(notices))

    @property
    def words(self) -> tuple[Word, ...]:
        return self.hypotheses[0].words


class FrameLanguageId(Protocol):
    """Language identification for each frame, by a model that was trained for it."""

    language_rate: float  # frames a second
    detector: Detector

    def language_scores(self, samples: Samples) -> NDArray[np.float32]:
        """Log probabilities, as [frames, languages + 1]. The last is silence."""

    def aligned_languages(self, samples: Samples, utterance: Utterance) -> NDArray[np.intp]:
        """For each frame an index into those, by a forced alignment of the text."""


# Forced alignment: the same words, in order and none overlapping, with times and confidences.
Align = Callable[[Speech, Sequence[Word]], list[Word]]
# Speech translation into English, of about a sentence, given its language and a prompt.
TranslateSpeech = Callable[[Samples, str, str], str]


@dataclass(frozen=True)
class Capabilities:
    """What the pipeline needs to know of a recognizer, and what else the recognizer offers."""

    engine: str
    languages: tuple[str, ...]  # those that it can write; empty if it cannot know
    max_seconds: float  # the longest speech that it should be given
    batch_size: int = 1  # the most pieces of speech that it gains from having at once
    lead_seconds: float = 0.0  # the sound that it needs before each stretch of speech
    frame_rate: float = 0.0  # of `Recognition.frame_scores`, a second; 0 if it gives none
    # Each call may cost money. Such an engine gives no words for a partial, so do not ask for one.
    is_metered: bool = False
    # The options that it honours. Giving it any other of these four is an error.
    options: frozenset[str] = frozenset({"keywords", "lm", "prompt", "verbatim"})
    # Raises `UsageError` for a language that it does not know, or a keyword that it cannot write.
    check: Callable[[Hints], None] = lambda hints: None
    align: Align | None = None
    translate: TranslateSpeech | None = None
    language_id: FrameLanguageId | None = None


Batch = Sequence[tuple[Speech, Hints]]


class Recognizer(Protocol):
    @property
    def capabilities(self) -> Capabilities: ...

    def recognize(self, batch: Batch) -> list[Recognition]:
        """A result for each piece of speech, which does not depend on the rest of the batch."""
