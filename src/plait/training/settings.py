"""The settings of a training run that hold for every engine."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from plait.errors import UsageError
from plait.settings import setting
from plait.text.languages import language_codes
from plait.text.tokens import Tokenizer


def _as_strings(value: object) -> object:
    """Take one name for a list of one, and a path for its name."""
    items = [value] if isinstance(value, str | os.PathLike) else value
    if not isinstance(items, list | tuple | Iterator):
        return value
    return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]


def _as_name(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Strings = Annotated[tuple[str, ...], BeforeValidator(_as_strings)]
Paths = Annotated[tuple[Path, ...], BeforeValidator(_as_strings)]


class TrainingEngine(StrEnum):
    WHISPER = "whisper"
    CTC = "ctc"
    HYBRID = "hybrid"


@dataclass(frozen=True)
class PooledManifest:
    """Out-of-domain speech that is mixed into the training data."""

    manifest: Path
    weight: float = 1.0  # how often each clip is drawn, for each pass over the main manifest

    @classmethod
    def parse(cls, text: str) -> "PooledManifest":
        path, _, ending = text.rpartition(":")
        try:
            weight = float(ending) if path else None
        except ValueError:
            weight = None
        if weight is not None and not 0 < weight <= 100:
            raise UsageError(f"--pool {text}: a weight lies above 0, and up to 100")
        return cls(Path(path), weight) if weight else cls(Path(text))


@dataclass(frozen=True)
class TrainingSettings:
    """The settings that all engines share. None stands for what suits the data and the machine."""

    manifest: Paths = setting(help="The speech to train on, with id, path and text columns.")
    output: Path = setting(help="The model folder to write.", flags=("--output", "-o"))
    languages: Strings = setting(
        (),
        help="The languages of the speech, as codes or names.",
        flags=("--languages", "-l"),
        metavar="zh,en",
    )
    dev: Path | None = setting(
        None, help="A manifest of held-out speech. Without it, some training speech is held out."
    )
    engine: TrainingEngine | None = setting(
        None, help="The kind of model. Without it, one is chosen for the speech and the time."
    )
    max_minutes: float | None = setting(
        None, help="Fit the whole run into this many minutes.", min=0.1
    )
    pool: Strings = setting(
        (),
        help="Mix in other speech, except in the last quarter of the run.",
        metavar="MANIFEST[:WEIGHT]",
    )
    unlabelled: Paths = setting(
        (),
        help="Audio with no text, as a folder, a file or a manifest, to label and learn from.",
        flags=("--unlabelled", "--unlabeled"),
    )
    teacher: Annotated[str | None, BeforeValidator(_as_name)] = setting(
        None, help="The model that labels that audio. Without it, a first round trains one."
    )
    text: Paths = setting((), help="A file with more text for the language model.")
    letters: str = setting(
        "", help="Count these marks as letters, as for a glottal stop or length.", metavar='"\':"'
    )
    epochs: float | None = setting(None, help="The number of passes over the speech.", min=0.01)
    learning_rate: float | None = setting(None, help="The peak learning rate.", min=1e-9)
    batch_seconds: float | None = setting(None, help="The seconds of speech in a batch.", min=1)
    dropout: float | None = setting(None, help="The network's dropout rate.", min=0, max=0.9)
    seed: int = setting(0, help="The seed for all that is drawn by chance.", min=0)
    threads: int = setting(0, help="The number of CPU threads; 0 takes all.", min=0, max=1024)
    overwrite: bool = setting(
        False, help="Replace a model, or an unfinished run with other data or settings."
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "languages", language_codes(self.languages))
        if not self.manifest:
            raise UsageError("name a manifest of transcribed speech")
        if not self.languages:
            raise UsageError("name the languages, as in --languages qu,es")
        if self.teacher and not self.unlabelled:
            raise UsageError("--teacher needs audio to label; name it with --unlabelled")
        _ = self.pools, self.tokenizer  # a mistake in either shows before any work

    @cached_property
    def pools(self) -> tuple[PooledManifest, ...]:
        return tuple(map(PooledManifest.parse, self.pool))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.letters)

    @property
    def manifests(self) -> list[Path]:
        """The main manifests, then the pooled ones, and last any development set."""
        return [*self.manifest, *(pool.manifest for pool in self.pools), *filter(None, [self.dev])]

    @property
    def manifest_names(self) -> str:
        """The main manifests, for a message about them all."""
        return ", ".join(map(str, self.manifest))

    @property
    def budget(self) -> float:
        """The seconds that the whole run may take."""
        return 60 * (self.max_minutes or float("inf"))

    @property
    def identity(self) -> tuple[object, ...]:
        """What must stay the same, besides the speech, for an interrupted run to be resumed."""
        weights = [pool.weight for pool in self.pools]
        tokenizer = self.tokenizer.letters, self.tokenizer.version
        # The files are known by their contents, but their order decides which transcript counts.
        order = [path.resolve() for path in self.manifest[1:]]
        labels = [(self.teacher, path.resolve()) for path in self.unlabelled]
        return str(self.engine), self.languages, weights, tokenizer, self.seed, *order, *labels
