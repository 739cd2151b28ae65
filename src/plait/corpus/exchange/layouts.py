"""Tell the layouts apart, and import or export by name."""

from collections.abc import Callable, Sequence
from pathlib import Path

from plait.corpus.exchange import annotations, folder, kaldi, lhotse, nemo, spreadsheet
from plait.corpus.exchange.collector import Collector
from plait.corpus.settings import ExportLayout, ImportSettings, Layout
from plait.errors import FileError, UsageError
from plait.files import is_stream
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

Reader = Callable[[Path, Collector], None]


_READERS: dict[Layout, Reader] = {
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
    ExportLayout.KALDI: (kaldi.write, kaldi.FILES, kaldi.FILE_PATTERNS),
    ExportLayout.LHOTSE: (lhotse.write, lhotse.FILES, ()),
    ExportLayout.NEMO: (nemo.write, nemo.FILES, ()),
}
_SIGNS = {
    "wav.scp": Layout.KALDI,
    **dict.fromkeys(lhotse.FILE_PATTERNS, Layout.LHOTSE),
    nemo.FILES[0]: Layout.NEMO,
    **dict.fromkeys(spreadsheet.COMMON_VOICE_TABLES, Layout.COMMONVOICE),
}


def read_layout(source: Path, settings: ImportSettings, read_transcripts: Reader) -> Collector:
    """Collect the good utterances, and list the rest. It is an error only if nothing is good.

    The reader of plait's transcripts is passed in, as their format is in a layer above.
    """
    if not (source.exists() or is_stream(source)):
        raise FileError(f"{source}: no such file or folder")
    if source.name == "wav.scp":
        source = source.parent
    collector = Collector(settings)
    reader = _READERS.get(settings.format or _detect(source, collector), read_transcripts)
    is_for_tiers = settings.tier or settings.language_tier or settings.unclear_marks
    if (is_for_tiers or settings.shared_tiers) and reader != annotations.read:
        raise UsageError(f"{source}: the tier options and --unintelligible are for ELAN and Praat")
    if settings.column and reader != spreadsheet.read:
        raise UsageError(f"{source}: --column is for tables")
    reader(source, collector)
    collector.check_not_empty(source)
    return collector


def exported_files(layout: ExportLayout, output: Path) -> list[Path]:
    """The files that an export may write, with those that an earlier one has left."""
    _, names, patterns = _WRITERS[layout]
    earlier = [path for pattern in patterns for path in sorted(output.glob(pattern))]
    return list(dict.fromkeys([*(output / name for name in names), *earlier]))


def write_layout(
    utterances: Sequence[Utterance], layout: ExportLayout, output: Path, on_progress: OnProgress
) -> list[Path]:
    """Export the utterances, and return the files that were written."""
    return _WRITERS[layout][0](utterances, output, on_progress)


def _detect(source: Path, collector: Collector) -> Layout:
    if source.is_dir():
        for pattern, layout in _SIGNS.items():
            if any(source.glob(pattern)):
                return layout
        if folder.files_in(source, annotations.SUFFIXES):
            return Layout.ELAN
        has_texts = folder.files_in(source, folder.TEXT_SUFFIXES)
        return Layout.FOLDER if has_texts or not any(source.glob("*.json")) else Layout.TRANSCRIPT
    if source.suffix.lower() in annotations.SUFFIXES:
        return Layout.ELAN
    text = collector.text(source).lstrip()
    if text.startswith(("<?xml", 'File type = "ooTextFile')):
        return Layout.ELAN
    if not (text.startswith(("{", "[{", "[\n")) or ".json" in source.name.lower()):
        return Layout.TABLE
    if '"audio_filepath"' in text:
        return Layout.NEMO
    is_transcript = '"segments"' in text and '"recording_id"' not in text
    return Layout.TRANSCRIPT if is_transcript else Layout.LHOTSE
