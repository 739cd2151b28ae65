"""Check the paths that a program passes to a public function."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from plait.errors import SettingError

StrPath = str | PathLike[str]


def as_path(name: str, value: StrPath) -> Path:
    if not isinstance(value, str | PathLike):
        raise SettingError(f"{name}: should be a path, not {value!r:.80}")
    return Path(value)


def as_paths(name: str, value: StrPath | Iterable[StrPath]) -> list[Path]:
    """One path or several, each only once."""
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not (paths := list(dict.fromkeys(as_path(name, path) for path in values))):
        raise SettingError(f"{name}: should be a path, or several")
    return paths
