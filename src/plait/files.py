"""Reading users' text files, and writing ours atomically."""

import gzip
import hashlib
import os
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import platformdirs

from plait.errors import FileError


def cache_folder() -> Path:
    return Path(os.environ.get("PLAIT_CACHE") or platformdirs.user_cache_dir("plait"))


def fingerprint(paths: Iterable[Path]) -> str:
    """A cache key that changes when any of the files is moved or written again."""
    stamps = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()[:16]


def read_text(path: Path) -> str:
    with reading(path) as file:
        return file.read()


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    """Read UTF-8, with or without a byte-order mark, with any line endings. `.gz` is unpacked."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            yield cast(TextIO, file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FileError(f"{path}: not a whole gzip file") from error
    except UnicodeDecodeError as error:
        raise FileError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error


def encoded(text: str) -> bytes:
    # Under a non-UTF-8 locale, file names hold escaped bytes. This gives them back.
    return text.encode("utf-8", errors="surrogateescape")


def write_text(path: Path, text: str) -> None:
    write_bytes(path, encoded(text))


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write so that `path` holds either all that was written or what it held before."""
    draft = _draft(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"{path}: cannot write: {error.strerror}") from error


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield a folder whose files move into `path` only once they are all written.

    They replace files of the same name there. Any others stay.
    """
    draft = _draft(path)
    try:
        draft.mkdir(parents=True)
        yield draft
        path.mkdir(exist_ok=True)
        for file in sorted(draft.iterdir()):
            file.replace(path / file.name)
    except OSError as error:
        raise FileError(f"{path}: cannot write: {error.strerror}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft(path: Path) -> Path:
    # Short, because the final name may be as long as the system allows.
    return path.with_name(f".plait-{secrets.token_hex(8)}.tmp")


def relative_link(path: Path, folder: Path) -> str:
    """A link from `folder` to `path` that survives moving the two together."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return path.resolve().as_posix()


def check_writable(path: Path) -> None:
    """Find out before hours of work, not after."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise FileError(f"{path}: cannot write: {error.strerror}") from error
