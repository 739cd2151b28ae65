"""Readers of the formats that people correct. A file is known by its content, or else its name."""

import re
from dataclasses import replace
from pathlib import Path

from plait.errors import FileError
from plait.files import is_stream, partial_path, reading
from plait.formats import Format
from plait.formats.readers.drafts import Document

MAX_CHARACTERS = 200_000_000  # twice what the JSON of the longest recording has

_OPENINGS = {
    Format.JSON: r"\{",
    Format.EAF: r"(?i)<(?!!doctype html|html)",
    Format.TEXTGRID: r'(File type = )?"ooTextFile',
    Format.VTT: r"WEBVTT",
    Format.SRT: r"(\d+\s+)?\d+:[\d:,.]+ *-->",
}


def read(path: Path, tiers: tuple[str, ...] = ()) -> Document:
    """`tiers` are patterns for the tiers of speech in an ELAN or Praat file."""
    with reading(path) as file:
        if len(text := file.read(MAX_CHARACTERS + 1)) > MAX_CHARACTERS:
            raise FileError(f"{path}: has over {MAX_CHARACTERS:,} characters, which is the limit")
    if (kind := _format_of(text, path)) == Format.JSON:
        from plait.formats.json import parse_document

        return parse_document(text, path)
    if "\0" in text:
        raise FileError(f"{path}: holds a NUL character; save it as UTF-8")
    try:
        if kind in (Format.SRT, Format.VTT):
            from plait.formats.readers.subtitles import parse_subtitles

            document = parse_subtitles(text, kind)
        else:
            from plait.formats.readers.tiers import parse_tiers

            document = parse_tiers(text, kind, path, tiers)
    except ValueError as error:
        raise FileError(f"{path}: {error}") from error
    is_partial = not is_stream(path) and partial_path(path) == path
    return replace(document, header=replace(document.header, partial=is_partial))


def _format_of(text: str, path: Path) -> Format:
    opening = text[:1000].lstrip()
    by_content = (kind for kind, pattern in _OPENINGS.items() if re.match(pattern, opening))
    by_name = (kind for kind in _OPENINGS if kind.extension.lower() == path.suffix.lower())
    if kind := next(by_content, None) or next(by_name, None):
        return kind
    raise FileError(
        f"{path}: not a plait transcript, nor an ELAN, Praat, SRT or VTT file; "
        "to time a plain text, use `plait align`"
    )
