"""plait's own format, the one that holds everything and can be read back."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from plait.errors import FileError
from plait.files import encoded, folder_of
from plait.types.spans import Part
from plait.types.transcript import (
    VERSION,
    Notice,
    NoticeKind,
    Provenance,
    Segment,
    Transcript,
    Word,
)

logger = logging.getLogger(__name__)

# The messages that were written before notices had kinds.
_KINDLESS_MESSAGES = {
    NoticeKind.UNDECLARED_LANGUAGE: "sounds like ",
    NoticeKind.UNTRANSCRIBED_SPEECH: "the text has no words",
    NoticeKind.DAMAGED_AUDIO: "damaged",
    NoticeKind.LOST_AUDIO: "some audio was lost",
    NoticeKind.OTHER_TRACKS: "read audio track ",
    NoticeKind.TRANSLATION_FAILED: "not translated: ",
    NoticeKind.TEXT_MISMATCH: "the text does not fit",
}


def _one_line(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return " ".join(text.encode().decode().split())  # which refuses half of a surrogate pair


def _link(text: object) -> str:
    """Unlike other text it may hold surrogates, which stand for a name's bytes if not UTF-8."""
    if not isinstance(text, str) or b"\0" in text.encode(errors="surrogateescape"):
        raise ValueError("it is not a path")
    return text


_Seconds = Annotated[float, Field(ge=0, le=1e7)]
_Line = Annotated[str, AfterValidator(_one_line)]
_Link = Annotated[str, PlainValidator(_link)]


class _StoredWord(BaseModel):
    text: _Line
    start: _Seconds
    end: _Seconds
    language: _Line
    confidence: Annotated[float, Field(ge=0, le=1)]
    parts: tuple[Part, ...] = ()
    attached: bool = False
    native: _Line | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("the word ends before it starts")
        return self


class _StoredSegment(BaseModel):
    start: _Seconds
    end: _Seconds
    text: _Line
    channel: int | None = None
    speaker: _Line | None = None
    translation: _Line | None = None
    words: list[_StoredWord]


class _StoredNotice(BaseModel):
    start: _Seconds
    end: _Seconds
    message: _Line
    kind: _Line = NoticeKind.OTHER.value


class _StoredProvenance(BaseModel):
    model: _Link
    options: dict[str, Any]
    plait_version: _Line


class _TranscriptVersion(BaseModel):
    version: int


class _StoredTranscript(_TranscriptVersion):
    duration: _Seconds
    languages: tuple[str, ...]
    partial: bool = False
    audio: _Link | None = None
    track: Annotated[int, Field(ge=1)] | None = None
    translated_to: _Line | None = None
    provenance: _StoredProvenance | None = None
    notices: tuple[_StoredNotice, ...] = ()
    text: str
    segments: list[_StoredSegment]


def render(transcript: Transcript, folder: Path) -> str:
    document = transcript.to_dict(folder)
    try:
        _StoredTranscript.model_validate(document)
    except ValidationError as error:
        raise FileError(f"the transcript could not be read back ({_cause(error)})") from error
    return encoded(json.dumps(document, ensure_ascii=False, indent=2) + "\n").decode()


def parse(text: str, path: Path) -> Transcript:
    """The words are the record. The other texts and times only repeat them."""
    document = _validated(text, path)
    segments = [_segment(stored, document, path) for stored in document.segments]
    transcript = Transcript(
        document.duration,
        tuple(segment for segment in segments if segment.words),
        tuple(map(_notice, document.notices)),
        document.partial,
        folder_of(path) / document.audio if document.audio else None,
        document.translated_to,
        document.track,
        Provenance(**dict(document.provenance)) if document.provenance else None,
    )
    repeated = (transcript.text, "".join(stored.text for stored in document.segments))
    if _letters(document.text) not in map(_letters, repeated):
        logger.warning('%s: its top-level "text" differs from its "words"; using the words', path)
    return transcript


def _validated(text: str, path: Path) -> _StoredTranscript:
    try:
        data = json.loads(text)
        if _TranscriptVersion.model_validate(data).version > VERSION:
            raise FileError(f"{path}: written by a newer plait; upgrade plait to read it")
        return _StoredTranscript.model_validate(data)
    except ValidationError as error:
        raise FileError(f"{path}: not a plait transcript ({_cause(error)})") from error
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path}: not a plait transcript (Invalid JSON: {error})") from error


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place}: {first['msg']}" if place else "it is not a JSON object"


def _notice(stored: _StoredNotice) -> Notice:
    """A kind from a newer plait is read as `OTHER`, and a missing one is told from the message."""
    if "kind" not in stored.model_fields_set:
        kinds = (
            k for k, opening in _KINDLESS_MESSAGES.items() if stored.message.startswith(opening)
        )
    else:
        kinds = (kind for kind in NoticeKind if kind == stored.kind)
    return Notice(stored.start, stored.end, stored.message, next(kinds, NoticeKind.OTHER))


def _segment(stored: _StoredSegment, document: _StoredTranscript, path: Path) -> Segment:
    words = tuple(_word(word) for word in stored.words if word.text)
    segment = Segment(words, stored.channel, stored.speaker, stored.translation)
    where = f"{path}: the segment at {stored.start:.1f} s"
    if _letters(segment.text) != _letters(stored.text):
        if stored.text not in document.text and segment.text in document.text:
            raise FileError(f'{where} was corrected in its "text"; correct its "words" too')
        logger.warning('%s differs between "text" and "words"; using the words', where)
    elif words and (segment.start, segment.end) != (stored.start, stored.end):
        logger.warning("%s has other times than its words; using the words'", where)
    return segment


def _word(stored: _StoredWord) -> Word:
    """Parts that no longer spell a corrected word would be shown in its place."""
    is_spelled = _letters("".join(part.text for part in stored.parts)) == _letters(stored.text)
    word = Word(**dict(stored))
    return word if is_spelled else replace(word, parts=())


def _letters(text: str) -> str:
    return "".join(text.split())
