"""The columns of a manifest, their usual other names, and telling a table from prose."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from plait.corpus.table import (
    MAX_TITLE_LINES,
    Header,
    declared_separator,
    find_header,
    first_rows,
    possible_headers,
)
from plait.errors import FileError

COLUMNS = "id path text speaker languages start end channel tags pos spans source".split()  # noqa: SIM905
HEAD_LINES = 2 * MAX_TITLE_LINES  # enough for a title, a header and some rows

# Where a table has several of one column's names, the first here is taken.
_OTHER_NAMES = {
    "id": "utterance_id utt_id utt",
    "path": "audio audio_path audio_file audio_filepath file file_name file_path "
    "wav wav_path wav_filename",
    "text": "sentence transcript transcription",
    "speaker": "client_id speaker_id spk spk_id",
    "languages": "language lang locale",
    "start": "start_time begin begin_time",
    "end": "end_time",
}
ALIASES = {ours: [ours, *theirs.split()] for ours, theirs in _OTHER_NAMES.items()}

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def manifest_header(lines: Sequence[str], required: Sequence[str]) -> Header | None:
    """Find the header that has the required columns, under any of their names.

    Where `id`, `path` and `text` go by those names, a `language` or `start_time` column is the
    user's own, as the clips of such a manifest may be cut already.
    """
    header = find_header(lines, required, ALIASES)
    if not header or "id" not in header.names:
        return header
    written = tuple(heading.lower() for heading in header.headings)
    if all(name in written for name in ("id", "path", "text") if name in header.names):
        return replace(header, names=written).renamed({"speaker": ALIASES["speaker"]})
    return header


def text_header(lines: Sequence[str], path: Path) -> Header | None:
    """Find the header, or None if these lines are prose. A table with no text is refused."""
    if find_header(lines, ["id", "text"]):
        return manifest_header(lines, ["id", "text"])
    tables = [h for h in possible_headers(lines, ALIASES) if _heads_a_table(h, lines, path)]
    if header := next((table for table in tables if "text" in table.names), None):
        return header
    if tables or _is_spaced_header(lines):
        raise FileError(
            f"{path}: looks like a table, but has no text column; head one `text`, "
            "with tabs or commas between the columns"
        )
    if _JSON.match("".join(lines[:3])):
        raise FileError(f"{path}: is JSON, not text; `plait corpus import` makes a manifest of it")
    return None


def _heads_a_table(header: Header, lines: Sequence[str], path: Path) -> bool:
    """Prose may hold a line such as `text, audio`, so the rows below must fit it too."""
    width, known = len(header.names), len(ALIASES.keys() & set(header.names))
    is_first = not "".join(lines[: header.index]).strip()
    is_declared = bool(declared_separator(lines)) or path.suffix.lower() in (".csv", ".tsv")
    if width == 1:
        return is_first and is_declared and "text" in header.names
    if header.separator == "\t" and known > 1:
        return True
    rows = first_rows(lines[header.index + 1 :], header.separator, MAX_TITLE_LINES)
    widths = [len(row) for row in rows if any(row)]
    if known > 1 or (known and (is_first or is_declared)):
        return 2 * widths.count(width) > len(widths)
    is_tabbed = header.separator == "\t" and sum(map(bool, header.headings)) > 1
    return (is_declared or (is_first and is_tabbed)) and 1 < widths.count(width) == len(widths)


def _is_spaced_header(lines: Sequence[str]) -> bool:
    words = lines[0].lower().split() if lines else []
    names = {name for others in ALIASES.values() for name in others}
    return len(words) > 1 and words[0] in ALIASES["id"] and names >= set(words)
