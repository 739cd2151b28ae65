"""Kaldi's data folders."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from plait.audio import SAMPLE_RATE
from plait.audio.channels import mono
from plait.audio.decode import AudioFile
from plait.audio.encode import write_wav
from plait.corpus.exchange.collector import Collector, find_audio, numbered_lines
from plait.corpus.manifest import Utterance, parse_seconds, parse_tags
from plait.errors import FileError
from plait.files import write_text
from plait.text.languages import language_codes

_Value = TypeVar("_Value")
FILES = ("wav.scp", "text", "segments", "utt2spk", "spk2utt", "utt2lang", "tags")


def read(folder: Path, found: Collector) -> None:
    def table(name: str, parse: Callable[[str], _Value]) -> dict[str, _Value | None]:
        """A line that is wrong is reported once, and gives None."""
        values: dict[str, _Value | None] = {}
        lines: dict[str, int] = {}
        for number, line in numbered_lines(folder / name) if (folder / name).exists() else ():
            with found.at(folder / name, number):
                key, *rest = line.split(maxsplit=1)
                if lines.setdefault(key, number) != number:
                    raise ValueError(f"the id {key!r} is also on line {lines[key]}")
                values[key] = None
                values[key] = parse("".join(rest))
        return values

    if not (folder / "wav.scp").exists():
        raise FileError(f"{folder}: has no wav.scp")
    recordings, stretches = (
        table("wav.scp", lambda e: _audio(e, folder)),
        table("segments", _stretch),
    )
    speakers, languages, tags = (
        table("utt2spk", str),
        table("utt2lang", language_codes),
        table("tags", parse_tags),
    )
    transcribed = set()
    for number, line in numbered_lines(folder / "text"):
        with found.at(folder / "text", number):
            key, *words = line.split()
            transcribed.add(key)
            if (folder / "segments").exists() and key not in stretches:
                raise ValueError(f"{key!r} is not in segments")
            if not (stretch := stretches.get(key, (key, 0.0, None))):
                continue
            recording, start, end = stretch
            if recording not in recordings:
                raise ValueError(f"{recording!r} is not in wav.scp")
            speaker = speakers.get(key)
            found.add(
                Utterance(
                    key,
                    " ".join(words),
                    recordings[recording],
                    None if speaker == key else speaker,  # Kaldi's way to say that it is unknown
                    languages.get(key) or (),
                    start,
                    end,
                    tags=tags.get(key) or (),
                )
            )
    found.left_out["with no transcript"] += len((stretches or recordings).keys() - transcribed)


def _audio(entry: str, folder: Path) -> Path:
    if entry.startswith("|") or entry.endswith("|"):
        raise ValueError("this is a command, and plait runs none; give the audio file's path")
    # Paths count from the recipe's folder, which is usually two above.
    return find_audio(entry, folder, Path(), *folder.resolve().parents[:3])


def _stretch(entry: str) -> tuple[str, float, float | None]:
    if len(fields := entry.split()) != 3:
        raise ValueError("expected an id, a recording, a start and an end")
    recording, start, end = fields
    return recording, parse_seconds(start), None if end in ("-1", "-1.0") else parse_seconds(end)


def write(utterances: Sequence[Utterance], folder: Path) -> None:
    """Kaldi reads only WAV, so the audio is written again, as 16 kHz mono."""
    recordings: dict[tuple[Path | None, int | None], tuple[str, Path, float]] = {}
    for utterance in utterances:
        if utterance.path and (key := (utterance.path, utterance.channel)) not in recordings:
            name = f"r{len(recordings) + 1:06}-{_token(utterance.path.stem)[:100]}"
            target = folder.resolve() / "wav" / f"{name}.wav"
            samples = write_wav(target, mono(AudioFile.open(key[0]).blocks(), key[1]))
            recordings[key] = name, target, samples / SAMPLE_RATE

    rows = _named(utterances)
    segments = []
    for name, _, utterance in rows:
        recording, _, seconds = recordings[utterance.path, utterance.channel]
        segments.append((name, f"{recording} {utterance.start:.3f} {utterance.end or seconds:.3f}"))
    by_speaker = groupby(sorted(rows, key=lambda row: row[1]), lambda row: row[1])
    tables: dict[str, Iterable[tuple[str, str]]] = {
        "wav.scp": sorted((name, str(path)) for name, path, _ in recordings.values()),
        "text": [(name, " ".join(u.text.split())) for name, _, u in rows],
        "segments": segments,
        "utt2spk": [(name, speaker) for name, speaker, _ in rows],
        "spk2utt": [(speaker, " ".join(row[0] for row in own)) for speaker, own in by_speaker],
        "utt2lang": [(name, ",".join(u.languages)) for name, _, u in rows if u.languages],
        "tags": [(name, " ".join(u.tags)) for name, _, u in rows if u.tags],
    }
    for file, table in tables.items():
        if text := "".join(f"{key} {value}".strip() + "\n" for key, value in table):
            write_text(folder / file, text)
        else:
            (folder / file).unlink(missing_ok=True)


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
