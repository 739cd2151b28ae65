"""The settings of the engines that start from a pretrained network: Whisper and CTC."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, partial
from typing import Annotated

from pydantic import BeforeValidator

from plait.errors import UsageError
from plait.settings import setting
from plait.training.settings import TrainingSettings

FAST_BASE = "base"
_setting = partial(setting, rich_help_panel="With --engine ctc or whisper")


class Augment(StrEnum):
    NOISE = "noise"
    PITCH = "pitch"
    SPEED = "speed"
    SPECAUGMENT = "specaugment"


def _as_text(value: object) -> object:
    """Take a path for its name, and a list for its items with commas between."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value) if hasattr(value, "__fspath__") else value


@dataclass(frozen=True)
class NetworkSettings(TrainingSettings):
    base: Annotated[str | None, BeforeValidator(_as_text)] = _setting(
        None,
        help="The Whisper or wav2vec 2.0 model to start from, or a folder that plait trained.",
    )
    freeze: int | None = _setting(None, help="Freeze this many of the lowest layers.", min=0)
    augment: Annotated[str, BeforeValidator(_as_text)] = _setting(
        ",".join(Augment), help="The kinds of data augmentation to use, or `none`."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.augmentations

    @cached_property
    def augmentations(self) -> tuple[Augment, ...]:
        chosen = {name.strip().lower() for name in self.augment.split(",")} - {"", "none"}
        if chosen - set(Augment):
            raise UsageError(f"--augment takes any of {', '.join(Augment)}, or none")
        return tuple(kind for kind in Augment if kind in chosen)

    @property
    def identity(self) -> tuple[object, ...]:
        optimisation = self.epochs, self.learning_rate, self.batch_seconds, self.dropout
        network = self.base, self.freeze, ",".join(self.augmentations)
        return *super().identity, *optimisation, *network
