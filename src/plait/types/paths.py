"""What a path can stand for, and how a stored file links to another."""

import os
from pathlib import Path

STDIN = Path("-")


def is_stream(path: Path) -> bool:
    """Whether its bytes can be read only once, as a pipe's or a terminal's can."""
    return path == STDIN or (
        os.path.exists(path) and not (path.is_file() or path.is_dir())  # noqa: PTH110
    )


def relative_link(path: Path, folder: Path) -> str:
    """A link from `folder` to `path` that survives moving the two together."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return path.resolve().as_posix()
