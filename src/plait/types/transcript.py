"""The result of transcription. Times are seconds from the start of the recording."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from pathlib import Path

from plait.files import is_stream
from plait.text.tagger import MIXED, Part
from plait.text.words import join_sentences, separator

NOTICE_GAP = 2.0  # seconds across which two notices that say the same become one


@dataclass(frozen=True, slots=True)
class Word:
    """A word as displayed, with its punctuation. `confidence` runs from 0 to 1."""

    text: str
    start: float
    end: float
    language: str
    confidence: float
    parts: tuple[Part, ...] = ()
    attached: bool = False  # no space comes before it, as inside a phrase of Thai


@dataclass(frozen=True, slots=True)
class Segment:
    """About a sentence. `channel` counts from 1, and is set when channels are kept apart."""

    words: tuple[Word, ...]
    channel: int | None = None
    speaker: str | None = None
    translation: str | None = None

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end

    @property
    def text(self) -> str:
        return text_of(self.words)

    @property
    def gloss(self) -> str | None:
        """The translation, where there is one that says something other than the text."""
        return self.translation if self.translation and self.translation != self.text else None

    @property
    def voice(self) -> str | None:
        """Who speaks, as a label for display."""
        return self.speaker or (f"Channel {self.channel}" if self.channel else None)


class NoticeKind(StrEnum):
    """What a notice is about. Programs test this, as the wording of a message may change."""

    UNDECLARED_LANGUAGE = "undeclared_language"
    UNSUPPORTED_LANGUAGE = "unsupported_language"  # one that the model lacks, or none that it knows
    UNTRANSCRIBED_SPEECH = "untranscribed_speech"
    LOW_CONFIDENCE = "low_confidence"
    DAMAGED_AUDIO = "damaged_audio"
    LOST_AUDIO = "lost_audio"
    OTHER_TRACKS = "other_tracks"
    TRANSLATION_FAILED = "translation_failed"
    TEXT_MISMATCH = "text_mismatch"  # in forced alignment
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that a reader should know about a stretch of the recording."""

    start: float
    end: float
    message: str
    # It only classifies the message, so notices that say the same are equal without it.
    kind: NoticeKind = field(default=NoticeKind.OTHER, compare=False)


@dataclass(frozen=True, slots=True)
class Transcript:
    duration: float
    segments: tuple[Segment, ...]
    notices: tuple[Notice, ...] = ()
    partial: bool = False  # the run was interrupted, or the audio is damaged
    audio: Path | None = None
    translated_to: str | None = None  # the language of the segments' translations
    track: int | None = None  # the audio track, from 1, where the file has several

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for segment in self.segments for word in segment.words)

    @property
    def text(self) -> str:
        return join_sentences(segment.text for segment in self.segments)

    @property
    def languages(self) -> tuple[str, ...]:
        """The languages of the words, commonest first."""
        return languages_of(self.words)

    @property
    def audio_file(self) -> Path | None:
        """The audio, unless it came through a pipe, to which nothing can link."""
        return None if self.audio and is_stream(self.audio) else self.audio

    @property
    def translation(self) -> str:
        return join_sentences(filter(None, (segment.translation for segment in self.segments)))


def space_between(before: Word, after: Word) -> str:
    return "" if after.attached else separator(before.text, after.text)


def text_of(words: Sequence[Word]) -> str:
    rest = (space_between(before, after) + after.text for before, after in pairwise(words))
    return words[0].text + "".join(rest) if words else ""


def languages_of(words: Iterable[Word]) -> tuple[str, ...]:
    counts = Counter(piece.language for word in words for piece in word.parts or [word])
    return tuple(code for code, _ in counts.most_common() if code != MIXED)


def with_notice(
    notices: tuple[Notice, ...], new: Notice, gap: float = NOTICE_GAP
) -> tuple[Notice, ...]:
    """Add a notice, or lengthen the last if it says the same and ended under `gap` seconds ago."""
    if notices and notices[-1].message == new.message and new.start - notices[-1].end < gap:
        start, end = min(new.start, notices[-1].start), max(new.end, notices[-1].end)
        return (*notices[:-1], replace(new, start=start, end=end))
    return (*notices, new)


def clock(seconds: float) -> str:
    """A time for people to read: `4:05` or `1:04:05`."""
    hours, minutes, whole = int(seconds // 3600), int(seconds // 60 % 60), int(seconds % 60)
    return f"{hours}:{minutes:02}:{whole:02}" if hours else f"{minutes}:{whole:02}"
