"""Keep the finished part of a run, so that another can go on from there."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from plait.errors import FileError
from plait.files import cache_folder, write_bytes

KEPT_DAYS = 7
_INTERVAL = 30  # seconds of work that a crash can cost
# Part of the key. Raise it when the fields of a state or the cutting of chunks change.
_VERSION = 4

_State = TypeVar("_State")


class Checkpoint(Generic[_State]):
    """A file in the user's cache, found again only by the same input, model and options.

    A cache that cannot be used does not end the run.
    """

    def __init__(self, identity: str, schema: TypeAdapter[_State]) -> None:
        self._path = _folder() / f"{identity}-{_VERSION}"
        self._schema = schema
        self._saved = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved > _INTERVAL

    def load(self) -> _State | None:
        try:
            return self._schema.validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            return None

    def save(self, state: _State) -> None:
        self._saved = time.monotonic()
        with suppress(OSError, ValueError, FileError):
            # It holds what was said, so its folder is the user's alone.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_bytes(self._path, self._schema.dump_json(state))

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def discard_old_checkpoints() -> None:
    """They hold what was said, which must not outlive a run that nobody resumes."""
    oldest = time.time() - KEPT_DAYS * 24 * 3600
    for path in _folder().glob("*"):
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                path.unlink()


def _folder() -> Path:
    return cache_folder() / "unfinished"
