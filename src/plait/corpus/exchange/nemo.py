"""NeMo's JSONL manifests."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from plait.audio.decode import native_length
from plait.corpus.exchange.collector import Collector, find_audio, numbered_lines
from plait.corpus.exchange.lhotse import json_lines
from plait.corpus.manifest import Utterance, parse_spans, parse_tags, render_spans
from plait.files import write_text
from plait.text.languages import language_codes

FILES = ("manifest.jsonl",)

_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Entry(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    audio_filepath: str
    text: str
    duration: _Seconds | None = None
    offset: _Seconds | None = None  # without one, NeMo reads the whole file
    id: str | None = None
    speaker: str | None = Field(None, validation_alias=AliasChoices("speaker", "speaker_id"))
    lang: str | None = Field(None, validation_alias=AliasChoices("lang", "source_lang"))
    channel_selector: Annotated[int, Field(ge=0)] | None = None
    tags: str = ""
    spans: str = ""


def read(source: Path, found: Collector) -> None:
    path = source / FILES[0] if source.is_dir() else source
    for number, line in numbered_lines(path):
        with found.at(path, number):
            entry = _Entry.model_validate_json(line)
            audio = find_audio(entry.audio_filepath, path.parent, Path())
            name, start, end = audio.stem, entry.offset or 0.0, None
            if entry.offset is not None:
                name = f"{name}-{round(1000 * start):08}"
                end = round(start + entry.duration, 6) if entry.duration else None
            found.add(
                Utterance(
                    entry.id or found.free_id(name, audio),
                    entry.text,
                    audio,
                    entry.speaker,
                    language_codes(entry.lang),
                    start,
                    end,
                    None if entry.channel_selector is None else entry.channel_selector + 1,
                    parse_tags(entry.tags),
                    parse_spans(entry.spans),
                )
            )


def write(utterances: Sequence[Utterance], folder: Path) -> None:
    length = cache(native_length)

    def entry(utterance: Utterance) -> dict[str, Any]:
        assert utterance.path
        end = utterance.end or length(utterance.path).seconds
        return {
            "audio_filepath": str(utterance.path.resolve()),
            "duration": round(end - utterance.start, 6),
            "offset": utterance.start if utterance.start or utterance.end else None,
            "text": utterance.text,
            "id": utterance.id,
            "speaker": utterance.speaker,
            "lang": ",".join(utterance.languages) or None,
            "channel_selector": utterance.channel - 1 if utterance.channel else None,
            "tags": " ".join(utterance.tags) or None,
            "spans": render_spans(utterance.spans) or None,
        }

    write_text(folder / FILES[0], "".join(json_lines(map(entry, utterances))))
