"""Decide which files a run writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from plait.errors import FileError, UsageError
from plait.formats import Format

Targets = dict[Path, Format]


@dataclass(frozen=True)
class Destination:
    """Named files, a folder, or with neither, standard output."""

    formats: tuple[Format, ...] = ()
    files: tuple[Path, ...] = ()
    folder: Path | None = None

    @property
    def format(self) -> Format:
        return self.formats[0] if self.formats else Format.TXT

    @property
    def printed(self) -> Format | None:
        """The format for standard output, if no file is written."""
        return None if self.files or self.folder else self.format

    def targets(self, source: Path, name: str | None = None) -> Targets:
        """The files to write for an input. In a folder they take `name`, or else its stem."""
        if self.folder:
            formats = self.formats or [Format.TXT]
            return {self.folder / f"{name or source.stem}{f.extension}": f for f in formats}
        for file in self.files:
            if file.is_dir() or not (file.suffix or self.formats):
                raise UsageError(f"{file}: give a file such as talk.srt, or use --output-dir")
            if file.resolve() == source.resolve():
                raise UsageError(f"{file}: the output would replace the input")
        return {f: self.format if self.formats else Format.named(f.suffix) for f in self.files}


def refuse_to_replace(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise FileError(f"{path}: exists, and may hold corrections; --overwrite replaces it")
