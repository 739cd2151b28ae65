"""Check outputs before the work starts, and write them atomically."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from plait.errors import FileError
from plait.files.command import command_files
from plait.types.paths import STDIN, is_stream


def check_outputs(
    outputs: Iterable[Path], inputs: Iterable[Path | None] = (), *, overwrite: bool
) -> None:
    """Refuse outputs that are inputs, that exist without `overwrite`, or that cannot be written.

    Inputs that the command opens, before or after this, are protected without being named here.
    """
    outputs = list(outputs)
    protect_inputs(inputs, outputs)
    for path in outputs:
        if is_occupied(path) and not overwrite:
            raise FileError(f"{path}: exists, and may hold corrections; --overwrite replaces it")
        check_writable(path)


def protect_inputs(inputs: Iterable[Path | None], outputs: Iterable[Path]) -> None:
    """Refuse any output that is one of these inputs, or one that the command has opened."""
    files = command_files()
    for path in filter(None, inputs):
        files.add_input(path)
    for path in outputs:
        files.add_output(path)


def is_occupied(path: Path) -> bool:
    """Whether writing there would replace something. Writing to a pipe or a device does not."""
    return os.path.exists(path) and not is_stream(path)  # noqa: PTH110


def check_writable(path: Path) -> None:
    """Find out before hours of work, and without making any folder."""
    if is_stream(path):
        return
    with _naming(path):
        real = _real(path)
        folder = next(parent for parent in real.parents if parent.exists())
        with suppress(FileNotFoundError):
            (folder / real.name).stat()  # which refuses a name that is too long
        tempfile.TemporaryFile(dir=folder).close()


def encoded(text: str) -> bytes:
    """Always valid UTF-8, though a file name in the text may hold bytes that Python has escaped.

    Those that are UTF-8, as under another locale, are given back. The rest become `\\udcXX`.
    """
    try:
        return text.encode()
    except UnicodeEncodeError:
        restored = text.encode(errors="surrogateescape").decode(errors="surrogateescape")
        return restored.encode(errors="backslashreplace")


def write_text(path: Path, text: str) -> None:
    write_bytes(path, encoded(text))


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write so that `path` holds either all that was written or what it held before.

    A symbolic link is written through, and a file that is replaced keeps its mode and owner.
    A pipe or a device is written to directly. `-` is standard output.
    """
    with _naming(path):
        if is_stream(path):
            is_stdout = path == STDIN
            with open(1 if is_stdout else path, "wb", closefd=not is_stdout) as stream:
                yield stream
            return
        real = _real(path)
        real.parent.mkdir(parents=True, exist_ok=True)
        draft, replaces = _draft(real), real.exists()
        try:
            with draft.open("xb") as file:
                if replaces:
                    _copy_permissions(real, draft)
                yield file
                if replaces:  # or a power cut could leave neither the old content nor the new
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield a folder whose files move into `path` only once they are all written.

    They replace files of the same name there, as `replacing` does. Any others stay.
    """
    real = _real(path)
    draft = _draft(real)
    try:
        with _naming(path):
            draft.mkdir(parents=True)
            if real.is_dir():
                shutil.copymode(real, draft)
            yield draft
            real.mkdir(exist_ok=True)
            for file in sorted(draft.iterdir()):
                if os.path.lexists(target := real / file.name):
                    with file.open("rb") as source, replacing(target) as copy:
                        shutil.copyfileobj(source, copy)
                else:
                    file.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"{path}: cannot write: {error.strerror or error}") from error


def _copy_permissions(source: Path, target: Path) -> None:
    """As far as the user and the file system allow."""
    status = source.stat()
    if hasattr(os, "chown"):
        for user in (-1, status.st_uid):  # only root can give a file away
            with suppress(OSError):
                os.chown(target, user, status.st_gid)
    with suppress(OSError):
        shutil.copymode(source, target)


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, it leaves a loop of links to fail where it is used."""
    return Path(os.path.realpath(path))


def _draft(path: Path) -> Path:
    # Short, because the final name may be as long as the system allows.
    return path.with_name(f".plait-{secrets.token_hex(8)}.tmp")
