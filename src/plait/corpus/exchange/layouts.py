"""Tell the layouts apart, and import or export by name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from plait.corpus.exchange import annotations, folder, kaldi, lhotse, nemo, spreadsheet
from plait.corpus.exchange.collector import Choices, Collector
from plait.corpus.manifest import Utterance
from plait.errors import FileError, UsageError
from plait.files import read_text


class Layout(StrEnum):
    KALDI = "kaldi"
    LHOTSE = "lhotse"
    NEMO = "nemo"
    COMMONVOICE = "commonvoice"
    TABLE = "table"
    FOLDER = "folder"
    ELAN = "elan"
    PRAAT = "praat"


class Exportable(StrEnum):
    KALDI = "kaldi"
    LHOTSE = "lhotse"
    NEMO = "nemo"


_READERS = {
    Layout.KALDI: kaldi.read,
    Layout.LHOTSE: lhotse.read,
    Layout.NEMO: nemo.read,
    Layout.COMMONVOICE: spreadsheet.read,
    Layout.TABLE: spreadsheet.read,
    Layout.FOLDER: folder.read,
    Layout.ELAN: annotations.read,
    Layout.PRAAT: annotations.read,
}
_WRITERS = {
    Exportable.KALDI: (kaldi.write, kaldi.FILES),
    Exportable.LHOTSE: (lhotse.write, lhotse.FILES),
    Exportable.NEMO: (nemo.write, nemo.FILES),
}
_SIGNS = {
    "wav.scp": Layout.KALDI,
    "*supervisions*.jsonl*": Layout.LHOTSE,
    "*cuts*.jsonl*": Layout.LHOTSE,
    nemo.FILES[0]: Layout.NEMO,
    "validated.tsv": Layout.COMMONVOICE,
}


def import_corpus(
    source: Path, layout: Layout | None, choices: Choices, languages: tuple[str, ...] = ()
) -> tuple[list[Utterance], Counter[str]]:
    """The utterances, and how many were left out for each reason."""
    if not source.exists():
        raise FileError(f"{source}: no such file or folder")
    if source.name == "wav.scp":
        source = source.parent
    reader = _READERS[layout or _detect(source)]
    if (choices.tiers or choices.unintelligible) and reader != annotations.read:
        raise UsageError(f"{source}: --tier and --unintelligible are for ELAN and Praat files")
    if choices.columns and reader != spreadsheet.read:
        raise UsageError(f"{source}: --column is for tables")
    found = Collector(choices)
    reader(source, found)
    utterances = [replace(u, languages=languages or u.languages) for u in found.finish(source)]
    return utterances, +found.left_out


def exported_files(layout: Exportable, output: Path) -> list[Path]:
    return [output / name for name in _WRITERS[layout][1]]


def export_corpus(utterances: Sequence[Utterance], layout: Exportable, output: Path) -> None:
    _WRITERS[layout][0](utterances, output)


def _detect(source: Path) -> Layout:
    if source.is_dir():
        for pattern, layout in _SIGNS.items():
            if any(source.glob(pattern)):
                return layout
        return Layout.ELAN if folder.files_in(source, annotations.SUFFIXES) else Layout.FOLDER
    if source.suffix.lower() in annotations.SUFFIXES:
        return Layout.ELAN
    if ".json" in source.name.lower():
        return Layout.NEMO if '"audio_filepath"' in read_text(source) else Layout.LHOTSE
    return Layout.TABLE
