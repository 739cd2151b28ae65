"""NeMo's JSONL manifests."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from plait.audio.decode import native_length
from plait.corpus.cells import parse_tag
from plait.corpus.exchange.collector import Collector, find_audio
from plait.corpus.exchange.records import (
    custom_fields,
    end_within,
    json_lines,
    read_records,
    with_custom_fields,
)
from plait.corpus.progress import tracked
from plait.files import folder_of, write_text
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

FILES = ("manifest.jsonl",)

_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Phrase(BaseModel):
    """A stretch of text in one language, as aggregate tokenizers take it."""

    text: str = Field(alias="str")
    lang: str


class _NemoEntry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="allow")

    audio_filepath: str
    text: str | list[_Phrase]
    duration: _Seconds | None = None
    offset: _Seconds | None = None  # without one, NeMo reads the whole file
    id: str | None = None
    speaker: str | None = Field(None, validation_alias=AliasChoices("speaker", "speaker_id"))
    lang: str | list[str] | None = Field(None, validation_alias=AliasChoices("lang", "source_lang"))
    channel_selector: Annotated[int, Field(ge=0)] | None = None


def read(source: Path, collector: Collector) -> None:
    path = source / FILES[0] if source.is_dir() else source
    for place, record in read_records(path, collector):
        with collector.at(place):
            collector.add(_utterance(_NemoEntry.model_validate(record), folder_of(path), collector))


def _utterance(entry: _NemoEntry, folder: Path, collector: Collector) -> Utterance:
    audio = find_audio(entry.audio_filepath, folder, Path())
    start, end, suffix = entry.offset or 0.0, None, None
    if entry.offset is not None:
        suffix = f"{round(1000 * start):08}"
        end = round(start + entry.duration, 6) if entry.duration else None
    phrases = [] if isinstance(entry.text, str) else entry.text
    words = [(word, phrase.lang) for phrase in phrases for word in phrase.text.split()]
    utterance = Utterance(
        entry.id or collector.clip_id(audio, suffix),
        entry.text if isinstance(entry.text, str) else " ".join(word for word, _ in words),
        audio,
        entry.speaker,
        collector.languages([phrase.lang for phrase in phrases] or entry.lang),
        start,
        end,
        None if entry.channel_selector is None else entry.channel_selector + 1,
        tuple(parse_tag(language) for _, language in words),
    )
    return with_custom_fields(utterance, entry.model_extra or {})


def write(utterances: Sequence[Utterance], folder: Path, on_progress: OnProgress) -> list[Path]:
    length = cache(native_length)

    def entry(utterance: Utterance) -> dict[str, Any]:
        assert utterance.path
        end = end_within(utterance, length(utterance.path).seconds)
        return {
            "audio_filepath": str(utterance.path.resolve()),
            "duration": round(end - utterance.start, 6),
            "offset": utterance.start if utterance.start or utterance.end else None,
            "text": utterance.text,
            "id": utterance.id,
            "speaker": utterance.speaker,
            "lang": ",".join(utterance.languages) or None,
            "channel_selector": utterance.channel - 1 if utterance.channel else None,
        } | custom_fields(utterance, _NemoEntry.model_fields)

    entries = map(entry, tracked(utterances, len(utterances), "Exporting", on_progress))
    write_text(folder / FILES[0], json_lines(entries))
    return [folder / FILES[0]]
