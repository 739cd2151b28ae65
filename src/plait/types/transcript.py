"""The result of transcription. Times are seconds from the start of the recording."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Any

from plait.types.paths import is_stream, relative_link
from plait.types.spacing import join_sentences, separator
from plait.types.spans import MIXED, Part

VERSION = 1  # of the JSON format
NOTICE_GAP = 2.0  # seconds across which two notices that say the same become one
_PREVIEW = 200  # characters of a transcript's text that it prints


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
    native: str | None = None  # the spelling in its language's script, where `text` is romanised

    @property
    def native_text(self) -> str:
        """The word in its language's own script, which is what models read."""
        return self.native or self.text

    def to_dict(self) -> dict[str, Any]:
        """The word as a transcript's JSON holds it."""
        parts = [{"text": part.text, "language": part.language} for part in self.parts]
        return _stored(
            text=_one_line(self.text),
            start=float(self.start),
            end=float(self.end),
            language=_one_line(self.language),
            confidence=float(self.confidence),
            parts=parts or None,
            attached=bool(self.attached) or None,
            native=self.native and _one_line(self.native),
        )


@dataclass(frozen=True, slots=True)
class Segment:
    """About a sentence. `channel` counts from 1, and is set when channels are kept apart."""

    # These three follow from the words. They are fields so that pandas makes columns of them.
    start: float = field(init=False, compare=False)
    end: float = field(init=False, compare=False)
    text: str = field(init=False, compare=False)
    words: tuple[Word, ...] = field(repr=False)
    channel: int | None = None
    speaker: str | None = None
    translation: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", self.words[0].start if self.words else 0.0)
        object.__setattr__(self, "end", self.words[-1].end if self.words else 0.0)
        object.__setattr__(self, "text", text_of(self.words))

    @property
    def native_text(self) -> str:
        """The text with each romanised word in its language's own script."""
        return text_of([replace(word, text=word.native_text) for word in self.words])

    @property
    def gloss(self) -> str | None:
        """The translation, where there is one that says something other than the text."""
        return self.translation if self.translation and self.translation != self.text else None

    @property
    def voice(self) -> str | None:
        """Who speaks, as a label for display."""
        return self.speaker or (f"Channel {self.channel}" if self.channel else None)

    def to_dict(self) -> dict[str, Any]:
        """The segment as a transcript's JSON holds it."""
        return _stored(
            start=float(self.start),
            end=float(self.end),
            text=_one_line(self.text),
            channel=self.channel and int(self.channel),
            speaker=self.speaker and _one_line(self.speaker),
            translation=self.translation and _one_line(self.translation),
            words=[word.to_dict() for word in self.words],
        )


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
    SPEAKERS_FAILED = "speakers_failed"
    FEWER_SPEAKERS = "fewer_speakers"  # than were asked for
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

    def to_dict(self) -> dict[str, Any]:
        """The notice as a transcript's JSON holds it."""
        return _stored(
            start=float(self.start),
            end=float(self.end),
            message=_one_line(self.message),
            kind=None if self.kind == NoticeKind.OTHER else str(self.kind),
        )


@dataclass(frozen=True, slots=True)
class Provenance:
    """How a transcript was made. The options are plain JSON values."""

    model: str
    options: Mapping[str, Any] = field(hash=False)
    plait_version: str

    def to_dict(self) -> dict[str, Any]:
        options = json.loads(json.dumps(dict(self.options)))  # a deep copy, with lists for tuples
        return {"model": self.model, "options": options, "plait_version": self.plait_version}


@dataclass(frozen=True, slots=True, repr=False)
class Transcript:
    """The words of a recording, in segments. It prints briefly; `text` is the whole text."""

    duration: float
    segments: tuple[Segment, ...]
    notices: tuple[Notice, ...] = ()
    partial: bool = False  # the run was interrupted, or the audio is damaged
    audio: Path | None = None
    translated_to: str | None = None  # the language of the segments' translations
    track: int | None = None  # the audio track, from 1, where the file has several
    provenance: Provenance | None = field(default=None, compare=False)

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

    @property
    def checksum(self) -> str:
        """It shows a reader of a corrected file which copy of the text is as plait wrote it."""
        return text_checksum(segment.text for segment in self.segments)

    def to_dict(self, folder: str | Path = ".") -> dict[str, Any]:
        """The transcript as its JSON holds it, with the link to its audio relative to `folder`."""
        return _stored(
            version=VERSION,
            duration=float(self.duration),
            languages=list(self.languages),
            partial=bool(self.partial) or None,
            audio=relative_link(audio, Path(folder)) if (audio := self.audio_file) else None,
            track=self.track,
            translated_to=self.translated_to and _one_line(self.translated_to),
            provenance=self.provenance and self.provenance.to_dict() | {"checksum": self.checksum},
            notices=[notice.to_dict() for notice in self.notices] or None,
            text=self.text,
            segments=[segment.to_dict() for segment in self.segments],
        )

    def __repr__(self) -> str:
        text = self.text
        facts = [
            clock(self.duration),
            "+".join(self.languages),
            counted(len(self.words), "word"),
            counted(len(self.notices), "notice") if self.notices else "",
            "partial" if self.partial else "",
        ]
        preview = text if len(text) <= _PREVIEW else f"{text[:_PREVIEW]}…"
        return f"<Transcript {', '.join(filter(None, facts))}: {preview!r}>"

    def _repr_html_(self) -> str:
        from plait.types.notebook import render

        return render(self)


def space_between(before: Word, after: Word) -> str:
    return "" if after.attached else separator(before.text, after.text)


def text_of(words: Sequence[Word]) -> str:
    rest = (space_between(before, after) + after.text for before, after in pairwise(words))
    return words[0].text + "".join(rest) if words else ""


def text_checksum(sentences: Iterable[str]) -> str:
    """A CRC-32 that ignores spaces and the order of the sentences, which formats may change."""
    letters = "\n".join(sorted(filter(None, ("".join(text.split()) for text in sentences))))
    return f"{zlib.crc32(letters.encode(errors='replace')):08x}"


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _stored(**values: Any) -> dict[str, Any]:
    """The JSON leaves out the fields that do not apply."""
    return {name: value for name, value in values.items() if value is not None}


def _one_line(text: str) -> str:
    return " ".join(text.split())
