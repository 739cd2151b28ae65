"""Aligned sentences, and the places where they can be cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.text.events import without_event_marks
from plait.text.languages import find_language
from plait.text.tokens import scoring_tokens
from plait.text.words import ends_clause, ends_sentence, split_words
from plait.types.transcript import Word
from plait.types.utterance import Utterance

# All in seconds.
_MIN_TOKEN = 0.15  # for each token that a piece must have
_EDGE = 0.2  # kept before the first word and after the last
_KEPT_PAUSE = 0.12  # on each side of a cut, where the speaker paused there
_REACH = 0.03  # how far from the aligned boundary the quietest moment may lie
_QUIET = 0.03
_MIN_WORD = 0.06  # a shorter one has been squeezed, so its edges are not to be trusted

_OPENS_PHRASE = {"CCONJ", "SCONJ"}  # Universal Dependencies' parts of speech


@dataclass(frozen=True)
class Piece:
    source: "AlignedSource"
    words: tuple[Word, ...]
    start: float  # in the source's utterance
    end: float

    @property
    def key(self) -> tuple[str, float, float]:
        return self.source.utterance.id, self.start, self.end

    @property
    def is_head(self) -> bool:
        return self.words[0] is self.source.words[0]

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Cut:
    word: int  # the first after it
    end: float  # of the sound before it
    start: float  # of the sound after it
    is_syntactic: bool


@dataclass(frozen=True)
class AlignedSource:
    utterance: Utterance
    language: str
    words: tuple[Word, ...]
    duration: float
    cuts: tuple[Cut, ...]
    min_tokens: int  # in a piece

    @classmethod
    def of(
        cls,
        utterance: Utterance,
        language: str,
        words: Sequence[Word],
        samples: Samples,
        min_tokens: int,
    ) -> "AlignedSource":
        # Like the words, these leave out punctuation that stands alone.
        given = zip(without_event_marks(utterance.text).split(), utterance.pos, strict=False)
        parts = [pos for text, pos in given if scoring_tokens(text) for _ in split_words(text)]
        parts = parts if len(parts) == len(words) else [""] * len(words)
        cuts = [
            Cut(
                index,
                *_cut_times(samples, before, after),
                _is_syntactic(before, after, *pos, language),
            )
            for index, ((before, after), pos) in enumerate(
                zip(pairwise(words), pairwise(parts), strict=True), 1
            )
            if min(before.end - before.start, after.end - after.start) >= _MIN_WORD
        ]
        return cls(
            utterance, language, tuple(words), len(samples) / SAMPLE_RATE, tuple(cuts), min_tokens
        )

    @property
    def middle(self) -> float:
        return (self.words[0].start + self.words[-1].end) / 2

    def pieces(self, *, is_head: bool) -> list[tuple[Cut, Piece]]:
        """List what each cut leaves before it, or after it, if that is enough to be understood."""
        first, last = (
            max(0.0, self.words[0].start - _EDGE),
            min(self.duration, self.words[-1].end + _EDGE),
        )
        usable = []
        for cut in self.cuts:
            words = self.words[: cut.word] if is_head else self.words[cut.word :]
            tokens = sum(len(scoring_tokens(word.text)) for word in words)
            if min(tokens, (words[-1].end - words[0].start) / _MIN_TOKEN) >= self.min_tokens:
                times = (first, cut.end) if is_head else (cut.start, last)
                usable.append((cut, Piece(self, words, *times)))
        return usable


def _cut_times(samples: Samples, before: Word, after: Word) -> tuple[float, float]:
    if after.start - before.end > 2 * _KEPT_PAUSE:
        return before.end + _KEPT_PAUSE, after.start - _KEPT_PAUSE
    first = max(before.end - _REACH, (before.start + before.end) / 2) - _QUIET / 2
    last = min(after.start + _REACH, (after.start + after.end) / 2) + _QUIET / 2
    start, width = max(0, round(first * SAMPLE_RATE)), round(_QUIET * SAMPLE_RATE)
    power = np.convolve(
        np.square(samples[start : round(last * SAMPLE_RATE)]), np.ones(width), "valid"
    )
    quietest = round((start + int(power.argmin()) + width / 2) / SAMPLE_RATE, 3)
    return quietest, quietest


def _is_syntactic(before: Word, after: Word, last_pos: str, next_pos: str, code: str) -> bool:
    """Whether a cut is at a phrase boundary: by punctuation, a conjunction or an adposition."""
    language = find_language(code)
    if ends_clause(before.text) or ends_sentence(before.text):
        return True
    if last_pos and next_pos:
        if language.postpositions:
            return next_pos in _OPENS_PHRASE or (last_pos == "ADP" and next_pos != "ADP")
        return next_pos in _OPENS_PHRASE | {"ADP"} and last_pos not in _OPENS_PHRASE | {"ADP"}
    last, first = ("".join(scoring_tokens(word.text)) for word in (before, after))
    openers, closers = language.phrase_openers.split(), language.postpositions.split()
    return (first in openers and last not in openers) or (last in closers and first not in closers)
