"""Lhotse's JSONL manifests: recordings with supervisions, or cuts."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from plait.audio.decode import native_length
from plait.corpus.exchange.collector import Collector, find_audio, numbered_lines
from plait.corpus.manifest import Utterance, parse_spans, parse_tags, render_spans
from plait.errors import FileError
from plait.files import write_text
from plait.text.languages import language_codes

FILES = ("recordings.jsonl", "supervisions.jsonl")

_Seconds = Annotated[float, Field(allow_inf_nan=False)]


class _Source(BaseModel):
    type: str
    channels: list[int]
    source: str


class _Recording(BaseModel):
    id: str
    sources: list[_Source]
    duration: _Seconds
    transforms: list[Any] | None = None


class _Custom(BaseModel):
    tags: Any = ""
    spans: Any = ""


class _Supervision(BaseModel):
    id: str
    recording_id: str
    start: _Seconds
    duration: _Seconds
    channel: int | list[int] = 0
    text: str | None = None
    language: str | None = None
    speaker: str | None = None
    custom: _Custom | None = None


class _Cut(BaseModel):
    type: Literal["MonoCut", "MultiCut"] = "MonoCut"
    start: _Seconds
    recording: _Recording
    supervisions: list[_Supervision] = []


def read(source: Path, found: Collector) -> None:
    """From a folder, a file of cuts, or a file of supervisions with its recordings beside it."""
    files = [source]
    if source.is_dir():
        files = sorted(source.glob("*supervisions*.jsonl*")) or sorted(source.glob("*cuts*.jsonl*"))
        if len(files) != 1:
            names = ", ".join(file.name for file in files) or "none"
            raise FileError(f"{source}: name one file of supervisions or cuts; it has {names}")
    [path] = files
    if "supervisions" in path.name:
        return _read_supervisions(path, found)
    for number, line in numbered_lines(path):
        with found.at(path, number):
            cut = _Cut.model_validate_json(line)
            for supervision in cut.supervisions:
                _add(supervision, cut.recording, cut.start, path.parent, found)
    return None


def _read_supervisions(path: Path, found: Collector) -> None:
    recordings = {}
    beside = path.with_name(path.name.replace("supervisions", "recordings"))
    for number, line in numbered_lines(beside):
        with found.at(beside, number):
            recording = _Recording.model_validate_json(line)
            recordings[recording.id] = recording
    for number, line in numbered_lines(path):
        with found.at(path, number):
            supervision = _Supervision.model_validate_json(line)
            if supervision.recording_id not in recordings:
                raise ValueError(f"{supervision.recording_id!r} is not in {beside.name}")
            _add(supervision, recordings[supervision.recording_id], 0, path.parent, found)


def _add(
    said: _Supervision, recording: _Recording, offset: float, folder: Path, found: Collector
) -> None:
    if said.text is None:
        found.left_out["with no transcript"] += 1
        return
    channels = [said.channel] if isinstance(said.channel, int) else said.channel
    source = next((s for s in recording.sources if set(channels) <= set(s.channels)), None)
    if source is None:
        raise ValueError(f"no one file of {recording.id!r} has the channel {said.channel}")
    if source.type != "file" or recording.transforms:
        kind = "transformed" if recording.transforms else f"a {source.type}"
        raise ValueError(f"the audio of {recording.id!r} is {kind}, and plait reads only files")
    start, end = (
        max(0.0, round(offset + said.start, 6)),
        round(offset + said.start + said.duration, 6),
    )
    is_whole = not start and abs(end - recording.duration) < 1e-3
    is_one = len(channels) == 1 < len(source.channels)
    custom = said.custom or _Custom()
    found.add(
        Utterance(
            said.id,
            said.text,
            find_audio(source.source, folder, Path(), *folder.resolve().parents[:3]),
            said.speaker,
            language_codes(said.language),
            start,
            None if is_whole else end,
            source.channels.index(channels[0]) + 1 if is_one else None,
            parse_tags(custom.tags) if isinstance(custom.tags, str) else (),
            parse_spans(custom.spans) if isinstance(custom.spans, str) else (),
        )
    )


def write(utterances: Sequence[Utterance], folder: Path) -> None:
    recordings: dict[Path | None, dict[str, Any]] = {}
    for path in dict.fromkeys(u.path for u in utterances if u.path):
        rate, samples, channels = native_length(path)
        numbers = list(range(channels))
        recordings[path] = {
            "id": f"{path.stem}-{len(recordings) + 1}",
            "sources": [{"type": "file", "channels": numbers, "source": str(path.resolve())}],
            "sampling_rate": rate,
            "num_samples": samples,
            "duration": samples / rate,
            "channel_ids": numbers,
        }
    supervisions = (_supervision(u, recordings[u.path]) for u in utterances)
    for name, rows in zip(FILES, (recordings.values(), supervisions), strict=True):
        write_text(folder / name, "".join(json_lines(rows)))


def _supervision(utterance: Utterance, recording: dict[str, Any]) -> dict[str, Any]:
    channels = [utterance.channel - 1] if utterance.channel else recording["channel_ids"]
    custom = {"tags": " ".join(utterance.tags), "spans": render_spans(utterance.spans)}
    end = min(utterance.end or recording["duration"], recording["duration"])
    return {
        "id": utterance.id,
        "recording_id": recording["id"],
        "start": utterance.start,
        "duration": round(end - utterance.start, 8),
        "channel": channels[0] if len(channels) == 1 else channels,
        "text": utterance.text,
        "language": ",".join(utterance.languages) or None,
        "speaker": utterance.speaker,
        "custom": {name: value for name, value in custom.items() if value} or None,
    }


def json_lines(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    for row in rows:
        filled = {name: value for name, value in row.items() if value is not None}
        yield json.dumps(filled, ensure_ascii=False) + "\n"
