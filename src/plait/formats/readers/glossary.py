"""Read a glossary: a table of wrong and right spellings, as typed or saved by a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from plait.corpus.table import (
    MAX_TITLE_LINES,
    Header,
    declared_separator,
    find_header,
    first_rows,
    parse_rows,
    stream_lines,
)
from plait.errors import FileError

MAX_LINES = 100_000
MAX_CHARACTERS = 200  # of a spelling

_NAMES = {
    "wrong": "wrong incorrect error misspelling misheard find search from old original source",
    "right": "right correct correction corrected replacement replacewith replace to new target",
}
_HEADINGS = {column: names.split() for column, names in _NAMES.items()}
_ARROW = re.compile(r"[→⇒➔➜⟶]|[-–—=]>|-->")
_SEPARATORS = "\t|;=,，"  # the likeliest to be part of a name come last
_QUOTED = re.compile(r'"(.*)"|“(.*)”')


class Entry(NamedTuple):
    line: int
    wrong: str
    right: str


def read_glossary(path: Path) -> list[Entry]:
    if len(lines := list(islice(stream_lines(path), MAX_LINES + 1))) > MAX_LINES:
        raise FileError(f"{path}: has over {MAX_LINES:,} lines, which is the limit")
    lines = ["\n" if line.startswith(("# ", "#\n")) else line for line in lines]
    has_arrows = any(map(_ARROW.search, lines[:MAX_TITLE_LINES]))
    if has_arrows and not find_header(lines, _HEADINGS, _HEADINGS):
        lines = [_ARROW.sub("\t", line) for line in lines]
    entries = []
    for line, cells in _rows(lines, path):
        if len(cells) != 2 or not all(cells) or "\0" in "".join(cells):
            raise FileError(
                f"{path}: line {line}: needs a wrong spelling and the right one, as in `Jon,John`"
            )
        if max(map(len, cells)) > MAX_CHARACTERS:
            raise FileError(f"{path}: line {line}: has over {MAX_CHARACTERS} characters in a cell")
        entries.append(Entry(line, *(" ".join(cell.split()) for cell in cells)))
    if not entries:
        raise FileError(f"{path}: has no spellings to replace")
    return entries


def _unquoted(cell: str) -> str:
    return _QUOTED.sub(r"\1\2", cell) if _QUOTED.fullmatch(cell) else cell


def _rows(lines: Sequence[str], path: Path) -> Iterator[tuple[int, list[str]]]:
    """With a header there may be other columns, in any order. Without one there are only two."""
    if header := find_header(lines, _HEADINGS, _HEADINGS):
        for number, row in parse_rows(lines, header, path):
            try:
                cells = header.cells(row)
            except ValueError as error:
                raise FileError(f"{path}: line {number}: {error}") from error
            if any(pair := [cells.get(name, "") for name in _HEADINGS]):
                yield number, pair
        return
    declared = declared_separator(lines)
    header = Header(0, declared or _separator(lines), ("wrong", "right"), ("wrong", "right"))
    # `parse_rows` passes over a header, so it is given one.
    table = ["\n", *lines[1:]] if declared else ["\n", *lines]
    for number, row in parse_rows(table, header, path):
        if filled := [_unquoted(cell) for cell in row if cell]:
            yield number - (not declared), filled


def _separator(lines: Sequence[str]) -> str:
    """The one that gives the most rows two cells."""

    def pairs(separator: str) -> int:
        return sum(sum(map(bool, row)) == 2 for row in first_rows(lines, separator, 100))

    return max(_SEPARATORS, key=pairs)
