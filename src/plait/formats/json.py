"""plait's own format, the one that holds everything and can be read back."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, BaseModel, Field, PlainValidator, ValidationError
from pydantic_core import to_json
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from plait.errors import FileError
from plait.files import encoded, folder_of
from plait.formats.readers.drafts import TYPED, UNLABELLED, Document, Draft, is_typed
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


@lru_cache(maxsize=1 << 14)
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


class _StoredWord(TypedDict):
    """Less is asked of it than plait writes, as a person may have added it."""

    text: _Line
    start: _Seconds
    end: _Seconds
    language: NotRequired[_Line]
    confidence: NotRequired[Annotated[int | float, Field(ge=0, le=1)]]
    parts: NotRequired[tuple[Part, ...]]
    attached: NotRequired[bool]
    native: NotRequired[_Line | None]


def _running_forward(word: _StoredWord) -> _StoredWord:
    if word["end"] < word["start"]:
        raise ValueError("the word ends before it starts")
    return word


class _StoredSegment(BaseModel):
    start: _Seconds
    end: _Seconds
    text: _Line
    channel: Annotated[int, Field(ge=0)] | None = None
    speaker: _Line | None = None
    translation: _Line | None = None
    words: tuple[Annotated[_StoredWord, AfterValidator(_running_forward)], ...] = ()


class _StoredNotice(BaseModel):
    start: _Seconds
    end: _Seconds
    message: _Line
    kind: _Line = NoticeKind.OTHER.value


class _StoredProvenance(BaseModel):
    model: _Link
    options: dict[str, Any]
    plait_version: _Line
    checksum: str = ""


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
    text: str = ""
    segments: list[_StoredSegment]


def render(transcript: Transcript, folder: Path) -> str:
    document = transcript.to_dict(folder)
    stored = (word for segment in document["segments"] for word in segment["words"])
    for word, fields in zip(transcript.words, stored, strict=True):
        if is_typed(word):
            fields["confidence"] = TYPED
    try:
        _StoredTranscript.model_validate(document)
    except ValidationError as error:
        raise FileError(f"the transcript could not be read back ({_cause(error)})") from error
    # Python's encoder is ten times slower when it indents, but only it writes a link's surrogates.
    segments = to_json({"segments": document.pop("segments")}, indent=2).decode()
    header = encoded(json.dumps(document, ensure_ascii=False, indent=2)).decode()
    return header.removesuffix("\n}") + "," + segments.removeprefix("{") + "\n"


def parse(text: str, path: Path) -> Transcript:
    """For JSON that a program wrote, whose words are the record.

    A correction that they lack is refused. `pipeline/reading.py` reads those.
    """
    document = parse_document(text, path)
    for draft in document.drafts:
        is_unlabelled = any(word.language == UNLABELLED for word in draft.segment.words)
        differs = _letters(draft.text or "") != _letters(draft.segment.text)
        is_stale = draft.text and draft.text in (document.text or "")
        if is_unlabelled or (differs and not is_stale):
            raise FileError(
                f"{path}: the segment at {draft.start:.1f} s was corrected by hand; "
                "pass the file through `plait convert` first"
            )
    segments = (draft.segment for draft in document.drafts if draft.segment.words)
    return replace(document.header, segments=tuple(segments))


def parse_document(text: str, path: Path) -> Document:
    """All three copies of the text, as a person may have corrected any of them."""
    stored = _validated(text, path)
    provenance = dict(stored.provenance or {})
    checksum = provenance.pop("checksum", "")
    header = Transcript(
        stored.duration,
        (),
        tuple(map(_notice, stored.notices)),
        stored.partial,
        folder_of(path) / stored.audio if stored.audio else None,
        stored.translated_to,
        stored.track,
        Provenance(**provenance) if provenance else None,
    )
    lists = (provenance.get("options", {}).get(name) for name in ("languages", "scripts"))
    languages = tuple(str(tag) for tags in lists if isinstance(tags, list) for tag in tags)
    return Document(header, list(map(_draft, stored.segments)), languages, stored.text, checksum)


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


def _draft(stored: _StoredSegment) -> Draft:
    words = tuple(_word(word) for word in stored.words if word["text"])
    segment = Segment(words, stored.channel, stored.speaker or None, stored.translation)
    has_typed_words = any(
        "confidence" not in word or " " in word["text"] or not word["text"] for word in stored.words
    )
    return Draft(stored.start, stored.end, stored.text, segment, has_typed_words)


def _word(stored: _StoredWord) -> Word:
    """Parts that no longer spell a corrected word would be shown in its place."""
    text, parts = stored["text"], stored.get("parts", ())
    if parts and _letters("".join(part.text for part in parts)) != _letters(text):
        parts = ()
    return Word(
        text,
        stored["start"],
        stored["end"],
        stored.get("language", UNLABELLED),
        stored.get("confidence", TYPED),
        parts,
        stored.get("attached", False),
        stored.get("native"),
    )


def _letters(text: str) -> str:
    return "".join(text.split())
