"""The files that the running command reads and writes, so that no file is both."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from plait.errors import UsageError

# A device and an inode, which are the same under every link to a file and in any letter case.
_FileId = tuple[int, int]


@dataclass
class CommandFiles:
    """A clash is refused whether the input or the output becomes known first."""

    spools: dict[Path, BinaryIO] = field(default_factory=dict)
    _inputs: set[_FileId] = field(default_factory=set)
    _outputs: dict[_FileId, Path] = field(default_factory=dict)

    def add_input(self, file: Path | int) -> None:
        """Takes a path or a file descriptor."""
        if file_id := _file_id(file):
            self._inputs.add(file_id)
            self._refuse_clash(file_id)

    def add_output(self, path: Path) -> None:
        if file_id := _file_id(path):
            self._outputs[file_id] = path
            self._refuse_clash(file_id)

    def _refuse_clash(self, file_id: _FileId) -> None:
        if file_id in self._inputs and file_id in self._outputs:
            raise UsageError(f"{self._outputs[file_id]}: the output would replace the input")


_CURRENT: ContextVar[CommandFiles] = ContextVar("command_files")


@contextmanager
def command_scope(*, apart: bool = False) -> Iterator[None]:
    """Inside it, every input is remembered, and a pipe can be opened more than once.

    A library function that opens a scope inside a command's shares that one, unless `apart`.
    """
    token = _CURRENT.set(CommandFiles() if apart else command_files())
    try:
        yield
    finally:
        _CURRENT.reset(token)


def command_files() -> CommandFiles:
    """Outside any scope, nothing is remembered."""
    return _CURRENT.get(CommandFiles())


def _file_id(file: Path | int) -> _FileId | None:
    try:
        status = os.stat(file)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    has_id = stat.S_ISREG(status.st_mode) and status.st_ino  # some network drives number nothing
    return (status.st_dev, status.st_ino) if has_id else None
