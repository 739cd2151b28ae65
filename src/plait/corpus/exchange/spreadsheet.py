"""A CSV or TSV table with a row for each clip. Common Voice's tables are one kind."""

import io
from pathlib import Path

import regex

from plait.corpus.columns import ALIASES
from plait.corpus.exchange.collector import NO_TRANSCRIPT, Collector, find_audio
from plait.corpus.table import find_header, parse_rows
from plait.corpus.utterance import RowParser
from plait.errors import FileError
from plait.files import folder_of

COMMON_VOICE_TABLES = ("validated.tsv", "ss-corpus-*.tsv")  # scripted and spontaneous speech

_AUDIO_FOLDERS = ("", "clips", "audio", "audios", "wavs", "wav")
_SPONTANEOUS = regex.compile(r"ss-corpus-([a-z]{2,3})(-\w+)*\.tsv")


def read(source: Path, collector: Collector) -> None:
    if not source.is_dir():
        return _read_table(source, collector)
    tables = [path for pattern in COMMON_VOICE_TABLES for path in sorted(source.glob(pattern))]
    if not tables:
        raise FileError(f"{source}: has no {' or '.join(COMMON_VOICE_TABLES)}; name the table")
    for table in tables:
        _read_table(table, collector)
    return None


def _read_table(path: Path, collector: Collector) -> None:
    chosen = collector.settings.headings
    lines = io.StringIO(collector.text(path)).readlines()
    required = dict.fromkeys(["path", "text", *chosen])
    header = find_header(lines, required, ALIASES | {ours: [n] for ours, n in chosen.items()})
    if not header:
        raise FileError(
            f"{path}: found no header row with the columns {', '.join(required)}; "
            "--column text=NAME says which is which"
        )
    # Spontaneous Speech names its language in full, and many of those names are not in CLDR.
    locale = _SPONTANEOUS.fullmatch(path.name)
    languages = ",".join(collector.settings.languages) or (locale[1] if locale else "")
    folders = [folder_of(path) / name for name in _AUDIO_FOLDERS]
    rows = list(parse_rows(lines, header, path))
    parse_row = RowParser(header, rows)
    for line, row in rows:
        with collector.at(f"{path}: line {line}"):
            cells = header.cells(row) | ({"languages": languages} if languages else {})
            if cells.get("text"):
                audio = find_audio(cells.get("path", ""), *folders)
                collector.add(parse_row((line, row), cells, audio))
            else:
                collector.skip(NO_TRANSCRIPT)
