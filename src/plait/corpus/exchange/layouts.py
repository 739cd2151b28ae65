"""Tell the layouts apart, and import or export by name."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

from plait.audio.decode import AUDIO_SUFFIXES
from plait.corpus.exchange import (
    annotations,
    archive,
    folder,
    kaldi,
    lhotse,
    nemo,
    spreadsheet,
    transcripts,
)
from plait.corpus.exchange.collector import Collector
from plait.corpus.settings import ExportLayout, ImportSettings, Layout
from plait.errors import FileError, UsageError, some
from plait.files import is_stream
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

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


def read_layouts(
    sources: Sequence[Path], settings: ImportSettings, read_transcripts: Reader
) -> Collector:
    """Collect the good utterances, and list the rest. It is an error only if nothing is good.

    The reader of plait's transcripts is passed in, as their format is in a layer above.
    """
    collector = Collector(settings)
    for source in sources:
        with collector.at(source) if len(sources) > 1 else nullcontext():
            _read_layout(source, collector, read_transcripts)
    collector.check_not_empty(sources[0])
    return collector


def _read_layout(source: Path, collector: Collector, read_transcripts: Reader) -> None:
    if not (source.exists() or is_stream(source)):
        raise FileError(f"{source}: no such file or folder")
    if source.name == "wav.scp":
        source = source.parent
    settings = collector.settings
    reader = _READERS.get(settings.format or _detect(source, collector), read_transcripts)
    is_for_tiers = settings.tier or settings.language_tier or settings.unclear_marks
    if (is_for_tiers or settings.shared_tiers) and reader != annotations.read:
        raise UsageError(f"{source}: the tier options and --unintelligible are for ELAN and Praat")
    if settings.column and reader != spreadsheet.read:
        raise UsageError(f"{source}: --column is for tables")
    if settings.corrected_in and reader != read_transcripts:
        raise UsageError(f"{source}: --corrected-in is for plait's transcripts")
    reader(source, collector)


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
        return _detect_by_files(source)
    if archive.is_archive(source):
        return Layout.TRANSCRIPT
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


def _detect_by_files(source: Path) -> Layout:
    """`plait transcribe` may have written other formats beside its JSON."""
    stored = folder.files_in(source, transcripts.SUFFIXES)
    others = folder.files_in(source, annotations.SUFFIXES)
    layout = Layout.ELAN if others else Layout.FOLDER
    if not others and folder.files_in(source, AUDIO_SUFFIXES):
        others = [p for p in folder.files_in(source, folder.TEXT_SUFFIXES) if not folder.is_note(p)]
    if stored and not others:
        return Layout.TRANSCRIPT
    names = {path.with_suffix("") for path in others}
    if unread := [str(path) for path in stored if path.with_suffix("") in names]:
        logger.warning(
            "%s: reading its %s files, and not %s; for corrections there, give --format transcript",
            source,
            others[0].suffix,
            some(unread),
        )
    return layout
