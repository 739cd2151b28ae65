"""Read a table with a header, as typed or as saved by a spreadsheet."""

import csv
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from plait.errors import FileError
from plait.files import read_text

_SEPARATORS = "\t,;|"
MAX_TITLE_LINES = 20

Aliases = Mapping[str, Sequence[str]]  # for a column, the names that it may have, likeliest first


def find_header(
    lines: list[str], required: Collection[str], aliases: Aliases | None = None
) -> tuple[int, str, list[str]] | None:
    """The first row that names the required columns: its index, its separator and its names."""
    for (index, line), separator in product(enumerate(lines[:MAX_TITLE_LINES]), _SEPARATORS):
        names = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
        for ours, others in (aliases or {}).items():
            plain = [name.replace(" ", "_") for name in names]
            if theirs := next((n for n in others if n.replace(" ", "_") in plain), None):
                names = ["" if name == ours else name for name in names]
                names[plain.index(theirs.replace(" ", "_"))] = ours
        if set(required) <= set(names):
            return index, separator, names
    return None


def read_table(
    path: Path, required: Collection[str], aliases: Aliases | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and its cells, by lower-case column name."""
    lines = io.StringIO(read_text(path)).readlines()
    if not (found := find_header(lines, required, aliases)):
        raise FileError(f"{path}: found no header row with the columns {', '.join(required)}")
    index, separator, header = found
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise FileError(f"{path}: line {index + 1}: two columns are named {min(repeated)}")

    # In plain TSV a quotation mark is text, and may well be unpaired.
    is_plain = separator == "\t" and '"' not in lines[index]
    written = [cell.strip().strip('"').strip() for cell in lines[index].split(separator)]
    body = lines[index + 1 :]
    rows = (
        ((number, row.split("\t")) for number, row in enumerate(body, start=1))
        if is_plain
        else _quoted_rows(body, separator, path, index + 1)
    )
    for number, row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells[len(header) :]):
            raise FileError(
                f"{path}: line {index + 1 + number}: {len(cells)} cells under {len(header)} "
                f"columns; is there a stray {separator!r} in the text?"
            )
        if len(cells) == 1 and cells[0].startswith("```"):  # pasted from Markdown
            continue
        if len(cells) == 1 and " " in cells[0]:
            raise FileError(
                f"{path}: line {index + 1 + number}: no {separator!r} between its cells; "
                "is it the rest of the line before?"
            )
        is_header = cells == written  # again, where files were joined
        if any(cells) and not is_header:
            yield index + 1 + number, dict(zip(header, cells, strict=False))


def _quoted_rows(
    lines: list[str], separator: str, path: Path, offset: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise FileError(
            f"{path}: line {offset + reader.line_num}: bad quoting ({error})"
        ) from error
