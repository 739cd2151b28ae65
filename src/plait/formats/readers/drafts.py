"""A transcript as a file has it, before its corrections are settled."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from plait.types.transcript import Segment, Transcript, Word, text_checksum

TYPED = 1  # the confidence of a word that a person wrote
UNCHECKED = 0.999  # the most that any other word has
UNLABELLED = ""  # the language of a word that is still to be tagged


class UntimedWord(Word):
    """A word that has no times yet. Its start and end are those of the run of words it is in."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Draft:
    """A segment, with the times and the text that the file gives it beside its words."""

    start: float
    end: float
    text: str | None  # None for words that lie in no segment
    segment: Segment
    has_typed_words: bool = False  # the words have a form that plait does not write

    @classmethod
    def of(cls, segment: Segment) -> Self:
        """For a format that has only one copy of the text."""
        return cls(segment.start, segment.end, segment.text, segment)


@dataclass(frozen=True)
class Document:
    header: Transcript  # all but the segments
    drafts: list[Draft]
    languages: tuple[str, ...] = ()  # those that the file names, other than on its words
    text: str | None = None  # the whole text once more, which only JSON has
    checksum: str = ""  # of the text as plait wrote it

    @property
    def has_original_words(self) -> bool:
        return self.checksum == text_checksum(draft.segment.text for draft in self.drafts)

    @property
    def has_original_segments(self) -> bool:
        return self.checksum == text_checksum(draft.text or "" for draft in self.drafts)


def is_typed(word: Word) -> bool:
    """Whether a person wrote it. A model's confidence may have been rounded to the float 1.0."""
    return word.confidence == TYPED and isinstance(word.confidence, int)


def has_untimed(words: Iterable[Word]) -> bool:
    return any(isinstance(word, UntimedWord) for word in words)


def with_voice(segment: Segment, voice: str | None) -> Segment:
    """The inverse of `Segment.voice`."""
    if channel := re.fullmatch(r"Channel ([1-9]\d?)", voice or ""):
        return replace(segment, channel=int(channel[1]))
    return replace(segment, speaker=voice) if voice else segment
