"""Check the paths that a program passes to a public function."""

from os import PathLike
from pathlib import Path

from plait.errors import SettingError

StrPath = str | PathLike[str]


def as_path(name: str, value: StrPath) -> Path:
    if not isinstance(value, str | PathLike):
        raise SettingError(f"{name}: should be a path, not {value!r:.80}")
    return Path(value)
