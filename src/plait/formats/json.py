"""plait's own format, the one that holds everything and can be read back."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from plait.errors import FileError
from plait.files import relative_link
from plait.text.tagger import Part
from plait.transcript import Notice, Segment, Transcript, Word

logger = logging.getLogger(__name__)

VERSION = 1

_Seconds = Annotated[float, Field(ge=0, le=1e7)]
_Line = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class _Word(BaseModel):
    text: _Line
    start: _Seconds
    end: _Seconds
    language: _Line
    confidence: Annotated[float, Field(ge=0, le=1)]
    parts: tuple[Part, ...] = ()

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("the word ends before it starts")
        return self


class _Segment(BaseModel):
    start: _Seconds
    end: _Seconds
    text: _Line
    channel: int | None = None
    speaker: _Line | None = None
    translation: _Line | None = None
    words: list[_Word]


class _Version(BaseModel):
    version: int


class _Document(_Version):
    duration: _Seconds
    languages: tuple[str, ...]
    partial: bool = False
    audio: str | None = None
    translated_to: _Line | None = None
    notices: tuple[Notice, ...] = ()
    text: str
    segments: list[_Segment]


def segment_to_dict(segment: Segment) -> dict[str, Any]:
    return _Segment.model_validate(segment, from_attributes=True).model_dump(exclude_defaults=True)


def to_dict(transcript: Transcript, folder: Path) -> dict[str, Any]:
    segments = [_Segment.model_validate(s, from_attributes=True) for s in transcript.segments]
    return _Document(
        version=VERSION,
        duration=transcript.duration,
        languages=transcript.languages,
        partial=transcript.partial,
        audio=relative_link(transcript.audio, folder) if transcript.audio else None,
        translated_to=transcript.translated_to,
        notices=transcript.notices,
        text=transcript.text,
        segments=segments,
    ).model_dump(exclude_defaults=True)


def render(transcript: Transcript, folder: Path) -> str:
    return json.dumps(to_dict(transcript, folder), ensure_ascii=False, indent=2) + "\n"


def parse(text: str, path: Path) -> Transcript:
    """The words are the record. The `text` fields only repeat them."""
    try:
        if _Version.model_validate_json(text).version > VERSION:
            raise FileError(f"{path}: written by a newer plait; upgrade plait to read it")
        document = _Document.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = f"{place}: {first['msg']}" if place else first["msg"]
        raise FileError(f"{path}: not a plait transcript ({cause})") from error

    segments = []
    for stored in document.segments:
        words = tuple(Word(**dict(word)) for word in stored.words if word.text)
        segment = Segment(words, stored.channel, stored.speaker, stored.translation)
        if segment.text.replace(" ", "") != stored.text.replace(" ", ""):
            where = f"{path}: the segment at {stored.start:.1f} s"
            if stored.text not in document.text and segment.text in document.text:
                raise FileError(f'{where} was corrected in its "text"; correct its "words" too')
            logger.warning('%s differs between "text" and "words"; using the words', where)
        if words:
            segments.append(segment)
    audio = path.parent / document.audio if document.audio else None
    return Transcript(
        document.duration,
        tuple(segments),
        document.notices,
        document.partial,
        audio,
        document.translated_to,
    )
