"""The errors that plait raises for bad input. Each message is one line, fit to show to a user."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path


class PlaitError(Exception):
    """Something that the user can put right."""


class UsageError(PlaitError):
    """Options that are wrong or contradict each other."""


class SettingError(UsageError, TypeError):
    """A setting or an argument that is unknown, or of the wrong type."""


class LanguageError(UsageError):
    """A language that does not exist, or that the model does not know."""


class AudioError(PlaitError):
    """Audio that cannot be read."""


class DamagedAudioError(AudioError):
    """Audio that could be read only in part. Everything readable came before this error."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


class ModelError(PlaitError):
    """A model that cannot be found, converted or loaded."""


class ClusterError(PlaitError):
    """A Ray cluster that cannot be reached, or cannot do the work."""


class RemoteError(PlaitError):
    """A transcription server that cannot be reached, refuses, or gives no transcript."""


class TranslationError(PlaitError):
    """A translation that could not be made. The transcript stands without it."""


class TranslatorDownError(TranslationError):
    """A failure that is the translator's, not the sentence's."""


class FileError(PlaitError):
    """A text file that cannot be read, or an output that cannot be written."""


def some(names: Sequence[str]) -> str:
    """The first few of a list, for a message."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def require_extra(extra: str, purpose: str, modules: Iterable[str]) -> None:
    if not all(map(find_spec, modules)):
        raise UsageError(
            f"{purpose} needs plait[{extra}]; in plait's folder, "
            f"use `uv run --extra {extra} plait` or `uv tool install '.[{extra}]'`"
        )
