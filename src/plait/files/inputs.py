"""Read a user's file, pipe or standard input, as bytes or as text."""

import codecs
import gzip
import hashlib
import io
import os
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TextIO

from plait.errors import FileError
from plait.files.command import command_files
from plait.types.paths import STDIN, is_stream

MAX_STREAM_BYTES = 32 << 30
_BLOCK = 1 << 16
_SAMPLED_BLOCKS = 16
_GZIP_MAGIC = b"\x1f\x8b"
_ENCODINGS = {  # the longer marks first, as one begins with a shorter
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def folder_of(path: Path) -> Path:
    """The folder that paths inside this file count from. For a stream it is the current one."""
    return Path() if is_stream(path) else path.parent


def temporary_copy(source: BinaryIO, name: Path) -> BinaryIO:
    """An unbuffered file that has no name, so it cannot be left behind. It closes when let go."""
    owner = tempfile.TemporaryFile()  # noqa: SIM115
    copy = open(owner.fileno(), "r+b", buffering=0, closefd=False)  # noqa: SIM115
    weakref.finalize(copy, owner.close)
    while block := source.read(_BLOCK):
        owner.write(block)
        if owner.tell() > MAX_STREAM_BYTES:
            raise FileError(f"{name}: over {MAX_STREAM_BYTES >> 30} GiB, the limit for a pipe")
    owner.flush()
    return copy


def spooled(path: Path) -> BinaryIO:
    """Copy a stream to a temporary file, unless the running command has done so already."""
    files = command_files()
    if path not in files.spools:
        if path == STDIN:
            files.add_input(0)  # which may be redirected from a file
            if not sys.stdin:
                raise FileError(f"{path}: standard input is closed")
        with nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as stream:
            files.spools[path] = temporary_copy(stream, path)
    return files.spools[path]


@contextmanager
def opening(path: Path) -> Iterator[BinaryIO]:
    """Open any input as a seekable binary file. `-` is standard input."""
    try:
        command_files().add_input(path)
        spool = spooled(path) if is_stream(path) else None
        with open(spool.fileno() if spool else path, "rb", closefd=not spool) as file:
            file.seek(0)
            yield file
    except OSError as error:
        raise FileError(f"{path}: {error.strerror or error}") from error


def read_bytes(path: Path) -> bytes:
    with opening(path) as file:
        return file.read()


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    """Open text, seekable and with any line endings. It is UTF-8 unless it has a byte-order mark.

    A gzip file is unpacked.
    """
    with opening(path) as stored:
        try:
            is_packed = path.suffix.lower() == ".gz" or _head(stored).startswith(_GZIP_MAGIC)
            file = gzip.GzipFile(fileobj=stored) if is_packed else stored
            head = _head(file)
            marked = (name for mark, name in _ENCODINGS.items() if head.startswith(mark))
            with io.TextIOWrapper(file, next(marked, "utf-8-sig")) as text:
                yield text
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise FileError(f"{path}: not a whole gzip file") from error
        except UnicodeDecodeError as error:
            raise FileError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def read_text(path: Path) -> str:
    with reading(path) as file:
        return file.read()


def content_digest(path: Path) -> str:
    """Tells recordings apart wherever they are moved to, from their size and 1 MB of samples."""
    with opening(path) as file:
        size = file.seek(0, os.SEEK_END)
        digest = hashlib.sha256(str(size).encode())
        for offset in range(0, size, max(_BLOCK, size // _SAMPLED_BLOCKS)):
            file.seek(offset)
            digest.update(file.read(_BLOCK))
    return digest.hexdigest()[:32]


def _head(file: BinaryIO | gzip.GzipFile) -> bytes:
    head = file.read(4)
    file.seek(0)
    return head
