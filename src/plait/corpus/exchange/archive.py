"""The ZIP file that the page downloads: a transcript, its audio and a manifest.

It is not trusted. Nothing is written under a name that it gives, and its sizes are checked first.
"""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

import regex

from plait.audio.decode import AudioFile
from plait.errors import AudioError, FileError
from plait.files import is_stream, opening, replacing

MAX_BYTES, MAX_TEXT_BYTES, MAX_FILES = 4_000_000_000, 50_000_000, 1000  # when unpacked
_MAX_RATIO = 20  # for more than `MAX_TEXT_BYTES`; audio hardly shrinks in a ZIP file
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the others are unpacked without a bound
_ENCRYPTED = 0x1


def is_archive(path: Path) -> bool:
    if not is_stream(path):
        return path.suffix.lower() == ".zip"
    with opening(path) as file:
        return file.read(4) == b"PK\3\4"


@dataclass(frozen=True)
class Archive:
    path: Path
    files: dict[PurePosixPath, zipfile.ZipInfo]  # without hidden ones, such as macOS adds
    _zip: zipfile.ZipFile

    def text(self, name: PurePosixPath) -> str:
        if self.files[name].file_size > MAX_TEXT_BYTES:
            raise ValueError(f"{name.name} is over {MAX_TEXT_BYTES / 1e6:g} MB, the limit")
        with self._zip.open(self.files[name]) as file, _naming(self.path):
            return file.read(MAX_TEXT_BYTES).decode("utf-8-sig")

    def unpack_audio(self, name: PurePosixPath, folder: Path) -> Path:
        """Its checksum is in its new name, so no other recording is ever replaced."""
        entry = self.files[name]
        stem = regex.sub(r"[^\w-]+", "-", name.stem).strip("-")[:60] or "recording"
        suffix = name.suffix if regex.fullmatch(r"\.\w{1,8}", name.suffix) else ""
        path = folder / f"{stem}-{entry.CRC:08x}{suffix}"
        if path.exists():
            if path.stat().st_size != entry.file_size:
                raise FileError(f"{path}: exists, and is not the audio in {self.path}")
            return path
        with replacing(path) as copy, _naming(self.path), self._zip.open(entry) as file:
            shutil.copyfileobj(file, copy)
        try:
            AudioFile.open(path)
        except AudioError as error:
            path.unlink()
            raise ValueError(f"{name.name} is not audio that can be read") from error
        return path


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    with opening(path) as file, _naming(path), zipfile.ZipFile(file) as packed:
        entries = packed.infolist()
        _check(path, entries)
        named = (
            (PurePosixPath(e.filename.replace("\\", "/")), e) for e in entries if not e.is_dir()
        )
        yield Archive(path, {name: e for name, e in named if not name.name.startswith(".")}, packed)


def _check(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    size = sum(entry.file_size for entry in entries)
    packed_size = sum(entry.compress_size for entry in entries)
    if len(entries) > MAX_FILES or size > MAX_BYTES:
        raise FileError(
            f"{path}: holds over {MAX_BYTES / 1e9:g} GB or {MAX_FILES} files, the limit"
        )
    if size > max(MAX_TEXT_BYTES, _MAX_RATIO * packed_size):
        raise FileError(f"{path}: unpacks to over {_MAX_RATIO} times its size, the limit")
    for entry in entries:
        name = PureWindowsPath(entry.filename)  # which knows both separators, and drives
        if name.anchor or ".." in name.parts:
            raise FileError(f"{path}: has a path that leads out of it, {entry.filename[:80]!r}")
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in _METHODS:
            raise FileError(f"{path}: is encrypted, or packed in a rare way; unpack it first")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise FileError(f"{path}: not a whole ZIP file") from error
    except UnicodeDecodeError as error:
        raise FileError(f"{path}: holds text that is not UTF-8; save it as UTF-8") from error
