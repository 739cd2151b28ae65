"""Manifests: tables of utterances, with their text and audio."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from plait.corpus.table import MAX_TITLE_LINES, find_header, read_table
from plait.errors import FileError, LanguageError
from plait.files import read_text, reading, relative_link, write_text
from plait.switching import Span
from plait.text.languages import UNDETERMINED, find_language, language_codes
from plait.text.tagger import MIXED

NEUTRAL = "-"
COLUMNS = "id path text speaker languages start end channel tags pos spans source".split()  # noqa: SIM905
_MAX_PROBLEMS_SHOWN = 20

_languages = cache(language_codes)


@dataclass(frozen=True, slots=True)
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
    spans: tuple[Span, ...] = ()  # counted from `start`
    pos: tuple[str, ...] = ()  # parts of speech, one for each word like the tags
    source: str | None = None  # the id of the utterance that it was cut from

    @property
    def is_stretch(self) -> bool:
        """Whether it is only a part of its file."""
        return bool(self.start or self.end or self.channel)


def read_manifest(path: Path, *, with_audio: bool = False) -> list[Utterance]:
    """Read every row, and report all that is wrong with them at once."""
    columns = ["id", "path", "text"] if with_audio else ["id", "text"]
    return _read(path, columns, has_audio=Path.is_file)


def read_recordings(path: Path) -> list[Utterance]:
    """A manifest of audio to transcribe. It needs no text, and a missing file is not its fault."""
    return _read(path, ["id", "path"], has_audio=lambda audio: b"\0" not in os.fsencode(audio))


def _read(path: Path, columns: list[str], has_audio: Callable[[Path], bool]) -> list[Utterance]:
    utterances = []
    first_lines: dict[str, int] = {}
    problems = []
    folder = path.parent
    for line, row in read_table(path, columns):
        try:
            utterance = parse_row(row, folder)
            if (first := first_lines.setdefault(utterance.id, line)) != line:
                raise ValueError(f"the id {utterance.id!r} is also on line {first}")
            if "path" in columns and not (utterance.path and has_audio(utterance.path)):
                raise ValueError(f"no audio file at {row.get('path', '')!r}")
            utterances.append(utterance)
        except (ValueError, LanguageError, OSError) as error:
            problems.append(f"{path}: line {line}: {error}")
    if not utterances and not problems and "path" in columns:
        problems.append(f"{path}: has no utterances")
    report_problems(path, problems)
    return utterances


def report_problems(path: Path, problems: Sequence[str]) -> None:
    if problems:
        hidden = len(problems) - _MAX_PROBLEMS_SHOWN
        more = [f"{path}: and {hidden} more"] if hidden > 0 else []
        raise FileError("\n".join([*problems[:_MAX_PROBLEMS_SHOWN], *more]))


def read_corpus(path: Path) -> list[Utterance]:
    """A manifest, whose audio must be there if it names any."""
    lines = read_text(path).split("\n")
    return read_manifest(path, with_audio=bool(find_header(lines, ["id", "path", "text"])))


def read_texts(path: Path) -> list[Utterance]:
    """A corpus, or plain text with an utterance on each line that is not empty."""
    return read_corpus(path) if is_manifest(path) else list(stream_texts(path))


def is_manifest(path: Path) -> bool:
    with reading(path) as file:
        return bool(find_header(list(islice(file, MAX_TITLE_LINES)), ["id", "text"]))


def stream_texts(path: Path, *, keep_empty: bool = False) -> Iterator[Utterance]:
    """Like `read_texts`, for text of any size, and with no regard to audio."""
    if is_manifest(path):
        yield from read_manifest(path)
        return
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            if keep_empty or not line.isspace():
                yield Utterance(str(number), line.removesuffix("\n"))


def read_lines(path: Path) -> list[str]:
    """The lines of a plain text, or the `text` column of a manifest."""
    text = read_text(path)
    if find_header(text.split("\n"), ["id", "text"]):
        return [row.get("text", "") for _, row in read_table(path, ["id", "text"])]
    return text.removesuffix("\n").split("\n") if text else []


def render_manifest(utterances: Sequence[Utterance], folder: Path) -> str:
    """The columns that some utterance uses, with paths relative to `folder`."""
    rows = [_cells(utterance, folder) for utterance in utterances]
    names = [name for name in COLUMNS if name in ("id", "text") or any(row[name] for row in rows)]
    table = [names, *([_as_cell(row[name]) for name in names] for row in rows)]
    return "".join("\t".join(cells) + "\n" for cells in table)


def _cells(utterance: Utterance, folder: Path) -> dict[str, str]:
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
        "pos": " ".join(utterance.pos),
        "spans": render_spans(utterance.spans),
        "source": utterance.source or "",
    }


def _as_cell(text: str) -> str:
    """A leading space, which reading drops, keeps a spreadsheet from seeing a formula."""
    text = text.replace("\t", " ").replace("\n", " ").replace("\r", " ")
    return f" {text}" if text.startswith(("=", "+", "-", "@", '"')) else text


def write_manifest(path: Path, utterances: Sequence[Utterance]) -> None:
    write_text(path, render_manifest(utterances, path.parent))


def render_spans(spans: Sequence[Span]) -> str:
    return " ".join(f"{span.start:.3f}-{span.end:.3f}:{span.language}" for span in spans)


def parse_row(row: dict[str, str], folder: Path) -> Utterance:
    if not row.get("id"):
        raise ValueError("the id is empty")
    text, tags, pos = (
        row.get("text", ""),
        parse_tags(row.get("tags", "")),
        row.get("pos", "").upper().split(),
    )
    for name, labels in (("tags", tags), ("parts of speech", pos)):
        if labels and len(labels) != len(text.split()):
            raise ValueError(f"{len(labels)} {name} for {len(text.split())} words")
    start = parse_seconds(row.get("start") or "0")
    end = parse_seconds(row["end"]) if row.get("end") else None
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
        languages=_languages(row.get("languages")),
        start=start,
        end=end,
        channel=int(channel) if channel else None,
        tags=tags,
        spans=parse_spans(row.get("spans", "")),
        pos=tuple(pos),
        source=row.get("source") or None,
    )


def parse_tags(cell: str) -> tuple[str, ...]:
    return tuple(map(_tag, cell.lower().split()))


def parse_spans(cell: str) -> tuple[Span, ...]:
    return tuple(map(_span, cell.split()))


@cache
def _tag(name: str) -> str:
    if name == UNDETERMINED:
        return NEUTRAL
    return name if name in (NEUTRAL, MIXED) else find_language(name).code


def parse_seconds(cell: str) -> float:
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
    return Span(parse_seconds(start), parse_seconds(end), find_language(language).code)
