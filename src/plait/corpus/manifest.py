"""Manifests: tables of utterances, with their text and audio."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from plait.corpus.table import find_header, read_table
from plait.errors import FileError, LanguageError
from plait.files import read_text, relative_link, write_text
from plait.switching import Span
from plait.text.languages import find_language, language_codes
from plait.text.tagger import MIXED

NEUTRAL = "-"
_COLUMNS = "id path text speaker languages start end channel tags spans".split()  # noqa: SIM905
_MAX_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Utterance:
    id: str
    text: str
    path: Path | None = None
    speaker: str | None = None
    languages: tuple[str, ...] = ()
    start: float = 0.0
    end: float | None = None
    channel: int | None = None  # from 1
    tags: tuple[str, ...] = ()  # one for each whitespace-separated word
    spans: tuple[Span, ...] = ()


def read_manifest(path: Path, *, with_audio: bool = False) -> list[Utterance]:
    """Read every row, and report all that is wrong with them at once."""
    utterances = []
    first_lines: dict[str, int] = {}
    problems = []
    for line, row in read_table(path, ["id", "path", "text"] if with_audio else ["id", "text"]):
        try:
            utterance = _utterance(row, path.parent)
            if (first := first_lines.setdefault(utterance.id, line)) != line:
                raise ValueError(f"the id {utterance.id!r} is also on line {first}")
            if with_audio and not (utterance.path and utterance.path.is_file()):
                raise ValueError(f"no audio file at {row.get('path', '')!r}")
            utterances.append(utterance)
        except (ValueError, LanguageError, OSError) as error:
            problems.append(f"{path}: line {line}: {error}")
    if (hidden := len(problems) - _MAX_PROBLEMS_SHOWN) > 0:
        problems[_MAX_PROBLEMS_SHOWN:] = [f"{path}: and {hidden} more lines"]
    if not utterances and not problems and with_audio:
        problems.append(f"{path}: has no utterances")
    if problems:
        raise FileError("\n".join(problems))
    return utterances


def read_lines(path: Path) -> list[str]:
    """The lines of a plain text, or the `text` column of a manifest."""
    text = read_text(path)
    if find_header(text.split("\n"), ["id", "text"]):
        return [row.get("text", "") for _, row in read_table(path, ["id", "text"])]
    return text.removesuffix("\n").split("\n") if text else []


def render_manifest(utterances: Sequence[Utterance], folder: Path) -> str:
    """The columns that some utterance uses, with paths relative to `folder`."""
    rows = [_cells(utterance, folder) for utterance in utterances]
    names = [name for name in _COLUMNS if name in ("id", "text") or any(row[name] for row in rows)]
    table = [names, *([_as_cell(row[name]) for name in names] for row in rows)]
    return "".join("\t".join(cells) + "\n" for cells in table)


def _cells(utterance: Utterance, folder: Path) -> dict[str, str]:
    spans = (f"{span.start:.3f}-{span.end:.3f}:{span.language}" for span in utterance.spans)
    return {
        "id": utterance.id,
        "path": relative_link(utterance.path, folder) if utterance.path else "",
        "text": " ".join(utterance.text.split()),
        "speaker": utterance.speaker or "",
        "languages": ",".join(utterance.languages),
        "start": f"{utterance.start:.3f}" if utterance.start or utterance.end else "",
        "end": f"{utterance.end:.3f}" if utterance.end else "",
        "channel": str(utterance.channel or ""),
        "tags": " ".join(utterance.tags),
        "spans": " ".join(spans),
    }


def _as_cell(text: str) -> str:
    """A leading space, which reading drops, keeps a spreadsheet from seeing a formula."""
    text = text.replace("\t", " ").replace("\n", " ").replace("\r", " ")
    return f" {text}" if text.startswith(("=", "+", "-", "@", '"')) else text


def write_texts(path: Path, texts: Mapping[str, str]) -> None:
    """Write a table of ids and texts, such as `plait score` reads."""
    write_text(path, render_manifest([Utterance(*pair) for pair in texts.items()], path.parent))


def _utterance(row: dict[str, str], folder: Path) -> Utterance:
    if not row.get("id"):
        raise ValueError("the id is empty")
    text, tags = row.get("text", ""), row.get("tags", "").lower().split()
    if tags and len(tags) != len(text.split()):
        raise ValueError(f"{len(tags)} tags for {len(text.split())} words")
    start = _seconds(row.get("start") or "0")
    end = _seconds(row["end"]) if row.get("end") else None
    if end is not None and end <= start:
        raise ValueError(f"it ends at {end} s, and starts at {start} s")
    channel = row.get("channel")
    if channel and not (channel.isdecimal() and int(channel) > 0):
        raise ValueError(f"{channel!r} is not a channel; they count from 1")
    return Utterance(
        id=row["id"],
        text=text,
        path=folder / row["path"].replace("\\", "/") if row.get("path") else None,
        speaker=row.get("speaker") or None,
        languages=language_codes(row.get("languages")),
        start=start,
        end=end,
        channel=int(channel) if channel else None,
        tags=tuple(tag if tag in (NEUTRAL, MIXED) else find_language(tag).code for tag in tags),
        spans=tuple(map(_span, row.get("spans", "").split())),
    )


def _seconds(cell: str) -> float:
    try:
        seconds = float(cell)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise ValueError(f"{cell!r} is not a time; write seconds, such as 3.25")
    return seconds


def _span(cell: str) -> Span:
    times, _, language = cell.partition(":")
    start, _, end = times.partition("-")
    if not (language and end):
        raise ValueError(f"{cell!r} is not a span; write them as 0.00-3.20:en")
    return Span(_seconds(start), _seconds(end), find_language(language).code)
