"""Kaldi's data folders."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

import regex

from plait.audio import SAMPLE_RATE
from plait.audio.channels import mono
from plait.audio.decode import AudioFile
from plait.audio.encode import write_wav
from plait.corpus.cells import parse_seconds
from plait.corpus.exchange.collector import NO_TRANSCRIPT, Collector, find_audio, recipe_folders
from plait.corpus.exchange.commands import AudioReference, parse_command
from plait.corpus.exchange.records import custom_fields, end_within, with_custom_fields
from plait.corpus.progress import tracked
from plait.errors import FileError
from plait.files import replacing_folder, write_text
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

FILES = ("wav.scp", "text", "segments", "utt2spk", "spk2utt", "utt2lang", "tags")
FILE_PATTERNS = ("utt2*", f"wav/r{'[0-9]' * 6}-*.wav")

_Value = TypeVar("_Value")
_RESERVED = ("spk", "lang", "dur", "num_frames", "num_samples")  # Kaldi's own `utt2` files
_FILE_NAME = regex.compile(r"[\w ()-]{1,60}")


class _SegmentsLine(NamedTuple):
    recording: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None


def read(folder: Path, collector: Collector) -> None:
    def table(name: str, parse: Callable[[str], _Value]) -> dict[str, _Value | None]:
        """A line that is wrong is listed once, and gives None."""
        values: dict[str, _Value | None] = {}
        places: dict[str, str] = {}
        for place, line in collector.lines(folder / name) if (folder / name).is_file() else ():
            with collector.at(place):
                key, *rest = line.split(maxsplit=1)
                values[key] = None
                if (first := places.setdefault(key, place)) != place:
                    raise ValueError(f"the id {key!r} is also on {first.rpartition(': ')[2]}")
                values[key] = parse("".join(rest))
        return values

    if not (folder / "wav.scp").exists():
        raise FileError(f"{folder}: has no wav.scp")
    folders = recipe_folders(folder)
    recordings = table("wav.scp", lambda entry: _audio(entry, folders))
    segments = table("segments", _segment)
    speakers, languages = table("utt2spk", str), table("utt2lang", collector.languages)
    names = (path.name.removeprefix("utt2") for path in sorted(folder.glob("utt2*")))
    custom = {name: table(f"utt2{name}", str) for name in names if name not in _RESERVED}
    custom["tags"] = table("tags", str)
    untranscribed = dict.fromkeys(segments or recordings)
    for place, line in collector.lines(folder / "text"):
        with collector.at(place):
            key, *words = line.split()
            untranscribed.pop(key, None)
            if segments and key not in segments:
                raise ValueError(f"{key!r} is not in segments")
            segment = segments.get(key, _SegmentsLine(key))
            if segment and segment.recording not in recordings:
                raise ValueError(f"{segment.recording!r} is not in wav.scp")
            audio = recordings[segment.recording] if segment else None
            speaker, codes = speakers.get(key, key), languages.get(key, ())
            if not (segment and audio) or speaker is None or codes is None:
                collector.skip("that need a line listed above")
                continue
            utterance = Utterance(
                key,
                " ".join(words),
                audio[0],
                None if speaker == key else speaker,  # Kaldi's way to say that it is unknown
                codes,
                segment.start,
                segment.end,
                audio[1] or segment.channel,
            )
            fields = {name: values.get(key) for name, values in custom.items()}
            collector.add(with_custom_fields(utterance, fields))
    for key in untranscribed:
        collector.skip(NO_TRANSCRIPT, f"{folder}: {key}")


def _audio(entry: str, folders: list[Path]) -> tuple[Path, int | None]:
    is_command = entry.startswith("|") or entry.endswith("|")
    file, channel = parse_command(entry) if is_command else AudioReference(entry)
    return find_audio(file, *folders), channel


def _segment(entry: str) -> _SegmentsLine:
    if len(fields := entry.split()) not in (3, 4) or not all(map(str.isdecimal, fields[3:])):
        raise ValueError("expected an id, a recording, a start and an end")
    recording, start, end, *channel = fields
    return _SegmentsLine(
        recording,
        parse_seconds(start),
        None if end in ("-1", "-1.0") else parse_seconds(end),
        int(channel[0]) + 1 if channel else None,
    )


def write(utterances: Sequence[Utterance], folder: Path, on_progress: OnProgress) -> list[Path]:
    """Kaldi reads only WAV, so the audio is written again, as 16 kHz mono."""
    rows = _named(utterances)
    recordings: dict[tuple[Path | None, int | None], tuple[str, float]] = {}
    segments = []
    with replacing_folder(folder / "wav") as draft:
        for utterance in tracked(utterances, len(utterances), "Exporting", on_progress):
            if utterance.path and (key := (utterance.path, utterance.channel)) not in recordings:
                name = f"r{len(recordings) + 1:06}-{_token(utterance.path.stem)[:60]}"
                blocks = mono(AudioFile.open(utterance.path).blocks(), utterance.channel)
                recordings[key] = name, write_wav(draft / f"{name}.wav", blocks) / SAMPLE_RATE
        for name, _, utterance in rows:
            recording, seconds = recordings[utterance.path, utterance.channel]
            end = end_within(utterance, seconds)
            segments.append((name, f"{recording} {utterance.start:.3f} {end:.3f}"))

    wavs = {name: folder / "wav" / f"{name}.wav" for name, _ in recordings.values()}
    by_speaker = groupby(sorted(rows, key=lambda row: row[1]), lambda row: row[1])
    tables: dict[str, Iterable[tuple[str, str]]] = {
        "wav.scp": sorted((name, str(path.resolve())) for name, path in wavs.items()),
        "text": [(name, " ".join(u.text.split())) for name, _, u in rows],
        "segments": segments,
        "utt2spk": [(name, speaker) for name, speaker, _ in rows],
        "spk2utt": [(speaker, " ".join(row[0] for row in group)) for speaker, group in by_speaker],
        "utt2lang": [(name, ",".join(u.languages)) for name, _, u in rows if u.languages],
        **_custom_tables(rows),
    }
    written = list(wavs.values())
    for file, table in tables.items():
        if text := "".join(f"{key} {value}".strip() + "\n" for key, value in table):
            write_text(folder / file, text)
            written.append(folder / file)
    return written


def _custom_tables(rows: Sequence[tuple[str, str, Utterance]]) -> dict[str, list[tuple[str, str]]]:
    """`tags`, and a file such as `utt2consent` for each other column."""
    columns: dict[str, list[tuple[str, str]]] = {}
    for name, _, utterance in rows:
        for heading, cell in custom_fields(replace(utterance, spans=()), _RESERVED).items():
            columns.setdefault(heading, []).append((name, cell))
    tables: dict[str, list[tuple[str, str]]] = {}
    for heading, cells in columns.items():
        name = heading if _FILE_NAME.fullmatch(heading) else regex.sub(r"\W+", "_", heading)[:60]
        if (file := "tags" if name == "tags" else f"utt2{name}") in tables:
            logger.warning("the column %r is left out, as another is written to %s", heading, file)
        tables.setdefault(file, cells)
    return tables


def _named(utterances: Sequence[Utterance]) -> list[tuple[str, str, Utterance]]:
    """Sorted ids and speakers. Kaldi wants one order for both, so ids may gain their speaker."""
    rows = [(_token(u.id), _token(u.speaker or u.id), u) for u in utterances]
    rows.sort(key=lambda row: row[0])
    if [row[1] for row in rows] != sorted(row[1] for row in rows):
        # `#` sorts before every letter, digit, `-` and `_`, so that s1's ids come before s10's.
        rows = [
            (f"{speaker}#{name}" if u.speaker else name, speaker, u) for name, speaker, u in rows
        ]
        rows.sort(key=lambda row: row[0])
    if len({row[0] for row in rows}) < len(rows):
        raise FileError("two ids differ only in spaces and underscores, which Kaldi cannot keep")
    return rows


def _token(name: str) -> str:
    return "_".join(name.split())
