"""Manifests: tables of utterances, with their text and audio. Each reader opens its file once."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from plait.corpus.arguments import StrPath, as_path
from plait.corpus.cells import NEUTRAL as NEUTRAL
from plait.corpus.cells import render_spans
from plait.corpus.columns import COLUMNS, HEAD_LINES, manifest_header, text_header
from plait.corpus.table import Header, Row, parse_rows, stream_lines
from plait.corpus.utterance import RowParser
from plait.errors import FileError, LanguageError, SettingError, UsageError
from plait.files import folder_of, relative_link, write_text
from plait.text.languages import language_codes
from plait.types.utterance import Utterance as Utterance

_MAX_PROBLEMS_SHOWN = 20
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


def read_manifest(path: StrPath, *, with_audio: bool = False) -> list[Utterance]:
    """Read every row, and report all that is wrong with them at once.

    `with_audio` also requires that every row's audio file exists.
    """
    path = as_path("path", path)
    header, lines = _read_table(path, ["path", "text"] if with_audio else ["text"])
    return _parse(path, header, lines, Path.is_file if with_audio else None)


def read_recordings(path: Path) -> list[Utterance]:
    """Read a manifest of audio to transcribe. It needs no text, and its files may be missing."""
    header, lines = _read_table(path, ["path"])
    return _parse(path, header, lines, lambda audio: b"\0" not in os.fsencode(audio))


def read_turns(path: Path, *, with_audio: bool = False) -> list[Utterance]:
    """Like `read_manifest`, but a table that names audio needs no text."""
    lines = list(stream_lines(path))
    has_text = any(manifest_header(lines, [key, "text"]) for key in ("id", "path"))
    required = ["text"] * has_text + ["path"] * (with_audio or not has_text)
    return _parse(path, _header(path, lines, required), lines, Path.is_file if with_audio else None)


def read_corpus(path: Path) -> list[Utterance]:
    """Read a manifest, whose audio must be there if it names any."""
    return _parse_corpus(path, *_read_table(path, ["text"]))


def read_texts(path: Path) -> list[Utterance]:
    """Read a corpus, or plain text with an utterance on each line that is not empty."""
    header, lines = _open_text(path)
    return _parse_corpus(path, header, list(lines)) if header else list(_prose(lines, False))


def stream_texts(path: Path) -> Iterator[Utterance]:
    """Like `read_texts`, for text of any size, and with no regard to audio."""
    yield from open_texts(path)[1]


def open_texts(path: Path, *, keep_empty: bool = False) -> tuple[bool, Iterator[Utterance]]:
    """Whether the file is a table, and what `stream_texts` gives."""
    header, lines = _open_text(path)
    if header:
        return True, iter(_parse(path, header, list(lines)))
    return False, _prose(lines, keep_empty)


def read_lines(path: Path) -> list[str]:
    """Read the lines of a plain text, or the `text` column of a table."""
    header, lines = _open_text(path)
    if not header:
        return [line.removesuffix("\n") for line in lines]
    texts = []
    for line, row in parse_rows(list(lines), header, path):
        try:
            texts.append(header.cells(row).get("text", ""))
        except ValueError as error:
            raise FileError(f"{path}: line {line}: {error}") from error
    return texts


def report_problems(path: Path, problems: Sequence[str]) -> None:
    if problems:
        hidden = len(problems) - _MAX_PROBLEMS_SHOWN
        more = [f"{path}: and {hidden} more"] if hidden > 0 else []
        raise FileError("\n".join([*problems[:_MAX_PROBLEMS_SHOWN], *more]))


def _open_text(path: Path) -> tuple[Header | None, Iterator[str]]:
    lines = stream_lines(path)
    head = list(islice(lines, HEAD_LINES))
    return text_header(head, path), chain(head, lines)


def _prose(lines: Iterator[str], keep_empty: bool) -> Iterator[Utterance]:
    for number, line in enumerate(lines, 1):
        if keep_empty or not line.isspace():
            yield Utterance(str(number), line.removesuffix("\n"))


def _read_table(path: Path, required: list[str]) -> tuple[Header, list[str]]:
    lines = list(stream_lines(path))
    return _header(path, lines, required), lines


def _header(path: Path, lines: list[str], required: list[str]) -> Header:
    """Rows are known by their ids, or else by their audio files."""
    header = manifest_header(lines, ["id", *required]) or manifest_header(
        lines, ["path", *required]
    )
    if not header:
        raise FileError(f"{path}: found no header row with the columns id, {', '.join(required)}")
    return header


def _parse_corpus(path: Path, header: Header, lines: list[str]) -> list[Utterance]:
    has_audio = "path" in map(str.lower, header.headings)
    return _parse(path, header, lines, Path.is_file if has_audio else None)


def _parse(
    path: Path, header: Header, lines: list[str], is_audio: Callable[[Path], bool] | None = None
) -> list[Utterance]:
    rows, folder = list(parse_rows(lines, header, path)), folder_of(path)
    if not is_audio:
        header = _without_doubtful_path(header, rows, folder)
    parse_row = RowParser(header, rows)
    utterances, problems = [], []
    first_lines: dict[str, int] = {}
    for row in rows:
        line = row[0]
        try:
            cells = header.cells(row[1])
            if row is rows[-1] and row[1][0].lower() == "total" and not cells.get("text"):
                break  # a spreadsheet's sums
            audio = folder / _path(cells["path"]) if cells.get("path") else None
            if "id" in header.names and not cells.get("id"):
                raise ValueError("the id is empty")
            utterance = parse_row(row, cells, audio)
            if (first := first_lines.setdefault(utterance.id, line)) != line:
                raise ValueError(f"the id {utterance.id!r} is also on line {first}")
            if is_audio and not (audio and is_audio(audio)):
                raise ValueError(f"no audio file at {cells.get('path', '')!r}")
            utterances.append(utterance)
        except (ValueError, LanguageError, OSError) as error:
            problems.append(f"{path}: line {line}: {error}")
    if is_audio and not rows:
        problems.append(f"{path}: has no utterances")
    report_problems(path, problems)
    return utterances


def _path(cell: str) -> str:
    """Undo Windows' separators, and the escapes that `encoded` gives bytes not in UTF-8."""
    if "\\" not in cell:
        return cell
    return _ESCAPED_BYTE.sub(lambda match: chr(int(match[1], 16)), cell).replace("\\", "/")


def _without_doubtful_path(header: Header, rows: Sequence[Row], folder: Path) -> Header:
    """Beside ids, a column such as `file` is the user's own unless it names files that exist."""
    if not {"id", "path"} <= set(header.names):
        return header
    index = header.names.index("path")
    names = (_path(row[index]) for _, row in rows[:HEAD_LINES] if index < len(row))
    if header.headings[index].lower() == "path" or any(os.path.isfile(folder / n) for n in names):  # noqa: PTH113
        return header
    return replace(header, names=tuple("" if name == "path" else name for name in header.names))


def checked(utterances: Iterable[Utterance]) -> list[Utterance]:
    """Refuse a program's utterances if their manifest could not be read back."""
    rows: dict[str, Utterance] = {}
    for row in utterances if isinstance(utterances, Iterable) else [utterances]:
        if not (
            isinstance(row, Utterance) and isinstance(row.id, str) and isinstance(row.text, str)
        ):
            raise SettingError(f"utterances: should be Utterances with text, not {row!r:.80}")
        try:
            if not row.id.strip() or row.id in rows:
                raise ValueError("its id is empty or repeated")
            row.check()
            languages = language_codes(row.languages)
        except ValueError as error:
            raise UsageError(f"the utterance {row.id!r}: {error}") from error
        path = as_path("path", row.path) if row.path else None
        rows[row.id] = replace(row, path=path, languages=languages)
    return list(rows.values())


def render_manifest(utterances: Sequence[Utterance], folder: Path) -> str:
    """Render the columns that some utterance uses, with paths relative to `folder`."""
    rows = [_cells(utterance, folder) for utterance in utterances]
    names = [name for name in COLUMNS if name in ("id", "text") or any(row[name] for row in rows)]
    names += [name for name in dict.fromkeys(chain.from_iterable(rows)) if name not in COLUMNS]
    table = [names, *([row.get(name, "") for name in names] for row in rows)]
    return "".join("\t".join(map(_as_cell, cells)) + "\n" for cells in table)


def _cells(utterance: Utterance, folder: Path) -> dict[str, str]:
    extra = {
        f"original_{heading}" if heading.lower() in COLUMNS else heading: cell
        for heading, cell in utterance.extra
    }
    return extra | {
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
