"""What a training run is asked to do, and how it tells of its progress."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Protocol

CPU_BASE, GPU_BASE = "base", "small"


class Augment(StrEnum):
    NOISE = "noise"
    PITCH = "pitch"
    SPEED = "speed"
    SPECAUGMENT = "specaugment"


@dataclass(frozen=True)
class Pool:
    """Speech from outside the domain."""

    manifest: Path
    weight: float = 1.0  # how often each clip is heard, for each pass over the main manifest


@dataclass(frozen=True)
class Settings:
    """None stands for what suits the base model and the machine."""

    manifest: Path
    languages: tuple[str, ...]
    dev: Path | None = None
    pools: tuple[Pool, ...] = ()
    texts: tuple[Path, ...] = ()
    base: str | None = None
    max_minutes: float | None = None
    epochs: float | None = None
    learning_rate: float | None = None
    batch_seconds: float | None = None
    dropout: float = 0.0
    freeze: int | None = None  # layers
    augment: tuple[Augment, ...] = tuple(Augment)
    seed: int = 0

    @property
    def manifests(self) -> list[Path]:
        return [self.manifest, *(pool.manifest for pool in self.pools), *filter(None, [self.dev])]


class Watcher(Protocol):
    def progress(self, stage: str, fraction: float) -> None: ...

    def say(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...
