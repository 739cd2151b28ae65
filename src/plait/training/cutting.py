"""Align and cut the long recordings of a run's manifests, each only once."""

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from plait.corpus.api import cut_long
from plait.corpus.manifest import read_manifest, write_manifest
from plait.corpus.settings import CUTTING_MODEL
from plait.errors import ModelError
from plait.pipeline.loading import load_model
from plait.training.settings import TrainingSettings
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

_PIECE_SECONDS = 20  # at most


def cut_recordings(
    recordings: Mapping[Path, Utterance], settings: TrainingSettings, on_progress: OnProgress
) -> None:
    """Write a manifest of each recording's pieces to its key, unless one is there already."""
    if not (left := [path for path in recordings if not path.exists()]):
        return
    logger.info("Aligning %d long recordings with their text, to cut them", len(left))
    try:
        model = load_model(CUTTING_MODEL, threads=settings.threads, on_progress=on_progress)
    except ModelError as error:  # the other clips can still be trained on
        logger.warning("long recordings cannot be cut: %s", error)
        return

    def on_recording(done: int, stage: str, fraction: float) -> None:
        on_progress(stage, (done + fraction) / len(left))

    for done, path in enumerate(left):
        pieces = cut_long(
            [recordings[path]],
            languages=settings.languages,
            max_seconds=_PIECE_SECONDS,
            model=model,
            on_progress=partial(on_recording, done),
        )
        write_manifest(path, pieces)


def read_pieces(path: Path) -> list[Utterance]:
    return read_manifest(path) if path.exists() else []
