"""Lhotse's JSON and JSONL manifests: recordings with supervisions, or cuts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from plait.audio.decode import native_length
from plait.corpus.exchange.collector import NO_TRANSCRIPT, Collector, find_audio, recipe_folders
from plait.corpus.exchange.commands import AudioReference, parse_command
from plait.corpus.exchange.records import (
    custom_fields,
    end_within,
    json_lines,
    read_records,
    with_custom_fields,
)
from plait.corpus.progress import tracked
from plait.errors import FileError
from plait.files import folder_of, write_text
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

FILES = ("recordings.jsonl", "supervisions.jsonl")
FILE_PATTERNS = ("*supervisions*.json*", "*cuts*.json*")

_Seconds = Annotated[float, Field(allow_inf_nan=False)]


class _RecordingSource(BaseModel):
    type: str
    channels: list[int]
    source: str


class _Recording(BaseModel):
    id: str
    sources: list[_RecordingSource]
    duration: _Seconds
    transforms: list[dict[str, Any]] | None = None


class _Supervision(BaseModel):
    id: str
    recording_id: str
    start: _Seconds
    duration: _Seconds
    channel: int | list[int] = 0
    text: str | None = None
    language: str | None = None
    speaker: str | None = None
    gender: str | None = None
    custom: dict[str, Any] | None = None


class _Cut(BaseModel):
    type: Literal["MonoCut", "MultiCut", "Cut"] = "MonoCut"
    start: _Seconds
    recording: _Recording
    supervisions: list[_Supervision] = []
    custom: dict[str, Any] | None = None


def read(source: Path, collector: Collector) -> None:
    """Import a folder, a file of cuts, or a file of supervisions with its recordings beside it."""
    files = [source]
    if source.is_dir():
        files = next(filter(None, (sorted(source.glob(name)) for name in FILE_PATTERNS)), [])
        if len(files) != 1:
            names = ", ".join(file.name for file in files) or "none"
            raise FileError(f"{source}: name one file of supervisions or cuts; it has {names}")
    [path] = files
    (_read_supervisions if "supervisions" in path.name else _read_cuts)(path, collector)


def _read_cuts(path: Path, collector: Collector) -> None:
    folders = recipe_folders(folder_of(path))
    for place, record in read_records(path, collector):
        with collector.at(place):
            cut = _Cut.model_validate(record)
            if not cut.supervisions:
                collector.skip(NO_TRANSCRIPT)
            for supervision in cut.supervisions:
                supervision.start += cut.start
                supervision.custom = (cut.custom or {}) | (supervision.custom or {})
                with collector.at(place):
                    _add(supervision, cut.recording, folders, collector)


def _read_supervisions(path: Path, collector: Collector) -> None:
    recordings, folders = {}, recipe_folders(folder_of(path))
    beside = path.with_name(path.name.replace("supervisions", "recordings"))
    for place, record in read_records(beside, collector):
        with collector.at(place):
            recording = _Recording.model_validate(record)
            recordings[recording.id] = recording
    unsupervised = dict.fromkeys(recordings)
    for place, record in read_records(path, collector):
        with collector.at(place):
            supervision = _Supervision.model_validate(record)
            if supervision.recording_id not in recordings:
                raise ValueError(f"{supervision.recording_id!r} is not in {beside.name}")
            unsupervised.pop(supervision.recording_id, None)
            _add(supervision, recordings[supervision.recording_id], folders, collector)
    for name in unsupervised:
        collector.skip(NO_TRANSCRIPT, f"{beside}: {name}")


def _add(
    supervision: _Supervision, recording: _Recording, folders: list[Path], collector: Collector
) -> None:
    if supervision.text is None:
        collector.skip(NO_TRANSCRIPT)
        return
    file, channel = _audio(recording, supervision.channel)
    start = max(0.0, round(supervision.start, 6))
    end = round(supervision.start + supervision.duration, 6)
    is_whole = not start and abs(end - recording.duration) < 1e-3
    utterance = Utterance(
        supervision.id,
        supervision.text,
        find_audio(file, *folders),
        supervision.speaker,
        collector.languages(supervision.language),
        start,
        None if is_whole else end,
        channel,
    )
    fields = {"gender": supervision.gender} | (supervision.custom or {})
    collector.add(with_custom_fields(utterance, fields))


def _audio(recording: _Recording, channel: int | list[int]) -> AudioReference:
    channels = [channel] if isinstance(channel, int) else channel
    source = next((s for s in recording.sources if set(channels) <= set(s.channels)), None)
    if source is None:
        raise ValueError(f"no one file of {recording.id!r} has the channel {channel}")
    is_transformed = any(step.get("name") != "Resample" for step in recording.transforms or ())
    if is_transformed or source.type not in ("file", "command"):
        kind = "transformed" if is_transformed else f"a {source.type}"
        raise ValueError(f"the audio of {recording.id!r} is {kind}, and plait reads only files")
    try:
        reference = (
            AudioReference(source.source) if source.type == "file" else parse_command(source.source)
        )
    except ValueError as error:
        raise ValueError(f"the audio of {recording.id!r} is a command; {error}") from error
    if len(channels) == 1 < len(source.channels):
        return AudioReference(reference.file, source.channels.index(channels[0]) + 1)
    return reference


def write(utterances: Sequence[Utterance], folder: Path, on_progress: OnProgress) -> list[Path]:
    recordings: dict[Path | None, dict[str, Any]] = {}
    paths = dict.fromkeys(u.path for u in utterances if u.path)
    for path in tracked(paths, len(paths), "Exporting", on_progress):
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
    supervisions = [_supervision(u, recordings[u.path]) for u in utterances]
    for name, rows in zip(FILES, (recordings.values(), supervisions), strict=True):
        write_text(folder / name, json_lines(rows))
    return [folder / name for name in FILES]


def _supervision(utterance: Utterance, recording: dict[str, Any]) -> dict[str, Any]:
    channels = [utterance.channel - 1] if utterance.channel else recording["channel_ids"]
    end = end_within(utterance, recording["duration"])
    return {
        "id": utterance.id,
        "recording_id": recording["id"],
        "start": utterance.start,
        "duration": round(end - utterance.start, 8),
        "channel": channels[0] if len(channels) == 1 else channels,
        "text": utterance.text,
        "language": ",".join(utterance.languages) or None,
        "speaker": utterance.speaker,
        "custom": custom_fields(utterance) or None,
    }
