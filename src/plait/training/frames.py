"""Run a frozen encoder once over the speech, and keep its frames on disk for every epoch."""

import logging
import math
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, TypeAdapter

from plait.audio import SAMPLE_RATE, Samples
from plait.corpus.audio_loader import duration
from plait.errors import AudioError, FileError
from plait.files import read_bytes, write_bytes, write_text
from plait.models.cards import read_json
from plait.training.batching import (
    Row,
    augmentations,
    bucketed,
    concatenated,
    row_seconds,
    weighted,
)
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus
from plait.training.network_settings import Augment, NetworkSettings
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

Frames = dict[str, NDArray[np.float16]]

FOLDER = "frames"  # in the workspace
_JOIN_CHANCE = 0.5
_MAX_PAUSE = 0.5  # seconds between joined clips
# A little speech is encoded several times, each augmented and joined anew, to make up this much.
_WANTED_SECONDS, _MAX_COPIES = 7200, 5
_AUGMENTATION_INTENSITY = 2.0  # as the first copy is plain
# The shares of the time limit after which encoding stops: of the speech, and of more copies.
_ENCODING_SHARE, _COPYING_SHARE = 0.6, 0.45
_SPARE_BYTES = 500e6  # for the checkpoint and the model
_AUDIO_BYTES = 2 * SAMPLE_RATE  # a second, as `clips.py` keeps it


class FrozenEncoder(Protocol):
    def __call__(self, samples: Samples) -> Frames: ...

    def size(self, seconds: float) -> float:
        """Return about how many bytes the frames of a clip take."""


@dataclass(frozen=True)
class Example:
    """A row of clips, as it was encoded."""

    number: int
    clips: Row
    copy: int = 0  # all but the first are augmented
    pool_weight: float | None = None  # none for the main manifest
    position: int = 0  # in that copy of its manifest

    @property
    def seconds(self) -> float:
        return row_seconds(self.clips)


class _Progress(BaseModel):
    dev: int  # clips, which come first
    count: int = 0
    seconds: float = 0.0  # of all attempts at the run so far
    is_complete: bool = False


def lengths(utterances: Iterable[Utterance]) -> Iterator[float]:
    """Yield their seconds, from the files' headers."""
    for utterance in utterances:
        with suppress(AudioError):  # it is reported when the speech is read
            yield duration(utterance) or 0.0


def check_space(folder: Path, encoder: FrozenEncoder, utterances: Iterable[Utterance]) -> None:
    """Refuse a run whose audio and frames would not fit into the workspace `folder`."""
    needed = _SPARE_BYTES - sum(path.stat().st_size for path in folder.rglob("*"))
    needed += sum(_AUDIO_BYTES * seconds + encoder.size(seconds) for seconds in lengths(utterances))
    if needed > (free := _free_bytes(folder)):
        raise FileError(
            f"{folder}: the encoded speech needs {needed / 1e9:.1f} GB of disk, and "
            f"{free / 1e9:.1f} GB are free; make room, or choose an --output on another disk"
        )


def _free_bytes(path: Path) -> int:
    return shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free


class FrameCache:
    """The examples follow from the corpus and the seed, so a run resumes by their number."""

    def __init__(
        self,
        workspace: Path,
        corpus: TrainingCorpus,
        settings: NetworkSettings,
        fits: Callable[[Row], bool],
        dev_clips: int,
    ) -> None:
        self.folder, self._settings = workspace / FOLDER, settings
        self._progress_path = self.folder / "progress.json"
        self._progress = _Progress(dev=dev_clips)
        if self._progress_path.exists():
            self._progress = read_json(self._progress_path, TypeAdapter(_Progress))
        self.earlier_seconds = self._progress.seconds
        self._planned = list(self._plan(corpus, fits))

    @property
    def dev(self) -> list[Example]:
        return self._planned[: self._progress.dev]

    @property
    def examples(self) -> list[Example]:
        return self._planned[self._progress.dev : self._progress.count]

    def fill(self, encoder: FrozenEncoder, started: float, on_progress: OnProgress) -> None:
        """Encode what is left, as far as time allows. This attempt began at `started`."""
        progress, budget = self._progress, self._settings.budget
        if progress.is_complete:
            return
        for example in self._planned[progress.count :]:
            progress.seconds = self.earlier_seconds + time.monotonic() - started
            used = progress.seconds / budget / (_COPYING_SHARE if example.copy else _ENCODING_SHARE)
            is_full = example.copy and _free_bytes(self.folder) < _SPARE_BYTES
            if (used > 1 or is_full) and any(e.pool_weight is None for e in self.examples):
                break
            on_progress("Encoding", max(min(used, 1), example.number / len(self._planned)))
            write_bytes(self._path(example), safetensors.numpy.save(encoder(self._audio(example))))
            progress.count += 1
            write_text(self._progress_path, progress.model_dump_json())
        progress.is_complete = True
        write_text(self._progress_path, progress.model_dump_json())
        if left := sum(e.seconds for e in self._planned[progress.count :] if not e.copy):
            message = "There is no time to encode %.1f minutes of the speech; raise --max-minutes"
            logger.warning(message, left / 60)

    def read(self, example: Example) -> Frames:
        return safetensors.numpy.load(read_bytes(self._path(example)))

    def batches(
        self, seconds: float, random: np.random.Generator, *, pooled: bool
    ) -> list[list[Example]]:
        """Plan one pass over all copies."""
        drawn = []
        for example in self.examples:
            weight = 1 if example.pool_weight is None else example.pool_weight * pooled
            drawn += weighted([example], weight, random)
        return bucketed(drawn, lambda example: example.seconds, seconds, random)

    def _plan(self, corpus: TrainingCorpus, fits: Callable[[Row], bool]) -> Iterator[Example]:
        """Each manifest has its own random numbers, so adding a pool changes no other's rows."""
        count = self._progress.dev
        yield from (Example(number, [clip]) for number, clip in enumerate(corpus.dev[:count]))
        copies = min(_MAX_COPIES, math.ceil(_WANTED_SECONDS / row_seconds(corpus.training)))
        sets: list[tuple[Sequence[Clip], float | None]] = [(corpus.main, None), *corpus.pools]
        is_augmented = set(self._settings.augmentations) - {Augment.SPECAUGMENT}
        for copy in range(copies if is_augmented else 1):
            for clips, weight in sets:
                random = np.random.default_rng([self._settings.seed, copy, 2])
                for position, row in enumerate(concatenated(clips, _JOIN_CHANCE, fits, random)):
                    yield Example(count, row, copy, weight, position)
                    count += 1

    def _audio(self, example: Example) -> Samples:
        random = np.random.default_rng([self._settings.seed, example.copy, example.position, 3])
        first, *others = (clip.samples for clip in example.clips)
        pauses = random.integers(round(_MAX_PAUSE * SAMPLE_RATE), size=len(others))
        samples = np.concatenate([first, *map(np.pad, others, [(n, 0) for n in pauses])])
        kinds = self._settings.augmentations if example.copy else ()
        [change] = augmentations(1, kinds, random, _AUGMENTATION_INTENSITY)
        return change(samples, random)

    def _path(self, example: Example) -> Path:
        return self.folder / f"{example.number}.safetensors"
