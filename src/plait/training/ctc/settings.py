"""What can be set for a CTC model."""

from dataclasses import dataclass
from enum import StrEnum

from plait.training.settings import Job

CPU_BASE, GPU_BASE = "base", "small"


class Augment(StrEnum):
    NOISE = "noise"
    PITCH = "pitch"
    SPEED = "speed"
    SPECAUGMENT = "specaugment"


@dataclass(frozen=True)
class Settings(Job):
    base: str | None = None
    freeze: int | None = None  # layers
    augment: tuple[Augment, ...] = tuple(Augment)
