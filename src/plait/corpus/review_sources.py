"""Tell apart what a review is given: transcripts, manifests and audio."""

from dataclasses import replace
from pathlib import Path

from plait.audio.decode import AUDIO_SUFFIXES
from plait.corpus.exchange import transcripts
from plait.corpus.exchange.collector import Collector
from plait.corpus.exchange.folder import files_in
from plait.corpus.manifest import read_recordings
from plait.corpus.utterance import is_model_labelled
from plait.errors import FileError
from plait.files import is_stream
from plait.types.utterance import Utterance

_MANIFEST_SUFFIXES = (".tsv", ".csv", ".txt")


def holds_transcripts(source: Path) -> bool:
    if source.is_dir():
        return bool(files_in(source, transcripts.SUFFIXES))
    return source.suffix.lower() in transcripts.SUFFIXES


def recordings_in(source: Path, collector: Collector) -> list[Utterance]:
    """Where a manifest marks some rows as model-labelled, its other texts are a person's."""
    if is_stream(source) or source.suffix.lower() in _MANIFEST_SUFFIXES:
        rows = read_recordings(source)
        is_marked = [any(map(is_model_labelled, row.extra)) for row in rows]
        if any(is_marked):
            rows = [row for row, mark in zip(rows, is_marked, strict=True) if mark or not row.text]
    else:
        paths = files_in(source, AUDIO_SUFFIXES) if source.is_dir() else [source]
        if not paths:
            raise FileError(f"{source}: holds no transcripts and no audio")
        rows = [Utterance(collector.clip_id(path), "", path) for path in paths]
    return [replace(row, id=collector.name_for(row.id)) for row in rows]
