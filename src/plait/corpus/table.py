"""Parse a table with a header, as typed or as saved by a spreadsheet."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from plait.errors import FileError
from plait.files import reading

SEPARATORS = "\t,;|"
MAX_TITLE_LINES = 20

Aliases = Mapping[str, Sequence[str]]  # for a column, the names that it may have, likeliest first
Row = tuple[int, list[str]]  # the number of its first line, and its cells

_SEPARATOR_LINE = re.compile(r'(?i)"?sep=(.)"?[\t,;]*\n?')  # Excel's
_MARKDOWN = re.compile(r"```.*|:?---+:?")
_QUOTED_CELL = r'"(?:[^"]++|"")*+"'
_CELL = rf'{_QUOTED_CELL}|[^"\t\n]*+'
_QUOTED_TSV_ROW = re.compile(rf"(?:{_CELL})(?:\t(?:{_CELL}))*+(?:\n|\Z)")


@dataclass(frozen=True)
class Header:
    index: int  # of its line
    separator: str
    headings: tuple[str, ...]  # as written
    names: tuple[str, ...]  # in lower case, and the manifest's name where a heading is an alias

    def cells(self, row: Sequence[str]) -> dict[str, str]:
        """A row's cells by column name. It is a `ValueError` if the row does not fit."""
        if any(row[len(self.names) :]):
            raise ValueError(
                f"{len(row)} cells under {len(self.names)} columns; "
                f"is there a stray {self.separator!r} in the text?"
            )
        if len(row) == 1 < len(self.names) and " " in row[0]:
            raise ValueError(
                f"no {self.separator!r} between its cells; is it the rest of the line before?"
            )
        return dict(zip(self.names, row, strict=False))

    def renamed(self, aliases: Aliases) -> "Header":
        """A column that loses its name to an alias is left without one."""
        names, keys = list(self.names), [_key(heading) for heading in self.headings]
        for ours, others in aliases.items():
            if theirs := next((key for key in map(_key, others) if key in keys), None):
                names = ["" if name == ours else name for name in names]
                names[keys.index(theirs)] = ours
        return Header(self.index, self.separator, self.headings, tuple(names))


def stream_lines(path: Path) -> Iterator[str]:
    """Yield the lines with their line breaks. The file is opened once, so it may be a pipe."""
    with reading(path) as file:
        yield from file


def declared_separator(lines: Sequence[str]) -> str | None:
    match = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
    return match[1] if match else None


def possible_headers(lines: Sequence[str], aliases: Aliases) -> Iterator[Header]:
    """Try each of the first lines as a header, under each separator."""
    declared = declared_separator(lines)
    for index in range(1 if declared else 0, min(len(lines), MAX_TITLE_LINES)):
        for separator in declared or SEPARATORS:
            headings = first_rows(lines[index : index + MAX_TITLE_LINES], separator, 1)
            if headings and any(headings[0]):
                names = tuple(heading.lower() for heading in headings[0])
                yield Header(index, separator, tuple(headings[0]), names).renamed(aliases)


def find_header(
    lines: Sequence[str], required: Collection[str], aliases: Aliases | None = None
) -> Header | None:
    """Find the first row that names the required columns."""
    headers = possible_headers(lines, aliases or {})
    return next((header for header in headers if set(required) <= set(header.names)), None)


def first_rows(lines: Iterable[str], separator: str, count: int) -> list[list[str]]:
    """Parse leniently, to tell what a file is. It stops at what cannot be a table."""
    rows: list[list[str]] = []
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=not separator.isspace())
    try:
        while len(rows) < count:
            rows.append(_cleaned(next(reader)))
    except (StopIteration, csv.Error):
        pass
    return rows


def parse_rows(lines: Sequence[str], header: Header, path: Path) -> Iterator[Row]:
    """Yield the rows below the header that hold anything. `path` is for messages."""
    headings = [heading.lower() for heading in header.headings if heading]
    if repeated := {heading for heading in headings if headings.count(heading) > 1}:
        raise FileError(f"{path}: line {header.index + 1}: two columns are named {min(repeated)}")
    table, first = lines[header.index :], header.index + 1
    rows: Iterator[Row]
    if header.separator == "\t" and not _is_quoted_tsv(table, len(header.names)):
        rows = ((number, line.split("\t")) for number, line in enumerate(table, first))
    else:
        rows = _quoted_rows(table, first, header.separator, path)
    next(rows)
    written = list(header.headings)  # it comes again where files were joined
    for number, row in rows:
        cells = _cleaned(row)
        if cells != written and not all(map(_MARKDOWN.fullmatch, filter(None, cells))):
            yield number, cells


def _is_quoted_tsv(lines: Sequence[str], width: int) -> bool:
    """Whether quotation marks are a spreadsheet's quoting. In plain TSV they are text.

    A spreadsheet quotes every cell that holds one, and otherwise only where it must.
    """
    text = "".join(lines)
    if '"' not in text:
        return False
    if lines[0].startswith('"') or '\t"' in lines[0]:
        return True
    position = 0
    while position < len(text):
        if not (row := _QUOTED_TSV_ROW.match(text, position)):
            return False
        position = row.end()
        if any("\t" in cell for cell in re.findall(_QUOTED_CELL, row[0])):
            widths = (line.count("\t") + 1 for line in row[0].split("\n") if line)
            if all(1 < cells <= width for cells in widths):
                return False  # one cell opens a quotation, and a later one closes it
    quoted = "".join(cell[1:-1] for cell in re.findall(_QUOTED_CELL, text))
    unquoted = re.sub(_QUOTED_CELL, "", text)
    return any(mark in quoted for mark in '"\t\n') or any(
        mark in quoted and not re.search(rf"{mark}(?!\d)", unquoted) for mark in ",;"
    )


def _quoted_rows(lines: Sequence[str], first: int, separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    number = first
    try:
        for row in reader:
            yield number, row
            number = first + reader.line_num
    except csv.Error as error:
        raise FileError(f"{path}: line {number}: bad quoting ({error})") from error


def _cleaned(cells: Iterable[str]) -> list[str]:
    return [cell.strip().replace("\n", " ") for cell in cells]


def _key(heading: str) -> str:
    """`File name`, `file-name` and `fileName` are one heading, and a unit may follow."""
    return re.sub(r"[\s_.-]+|\((s|secs?|seconds)\)$", "", heading.lower())
