"""Decide which files a run writes, so that none replaces another."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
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

    def plan(self, inputs: Sequence[Path]) -> dict[Path, Targets]:
        """The files to write for each input. An input that is given twice counts once."""
        inputs = list({path.resolve(): path for path in inputs}.values())
        if self.folder:
            return {
                path: {
                    self.folder / f"{name}{f.extension}": f for f in self.formats or [Format.TXT]
                }
                for path, name in zip(inputs, _distinct_names(inputs), strict=True)
            }
        if self.files and len(inputs) > 1:
            raise UsageError("--output takes one input; for several use --output-dir")
        for file in self.files:
            if file.is_dir() or not (file.suffix or self.formats):
                raise UsageError(f"{file}: give a file such as talk.srt, or use --output-dir")
            if file.resolve() == inputs[0].resolve():
                raise UsageError(f"{file}: the output would replace the input")
        targets = {f: self.format if self.formats else Format.named(f.suffix) for f in self.files}
        return dict.fromkeys(inputs, targets)


def refuse_to_replace(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise FileError(f"{path}: exists, and may hold corrections; --overwrite replaces it")


def _distinct_names(inputs: Sequence[Path]) -> list[str]:
    """Stems, lengthened where they collide: first by the extension, then folder by folder."""

    def key(text: str) -> str:  # many file systems ignore case and Unicode form
        return unicodedata.normalize("NFC", text).casefold()

    names = [path.stem for path in inputs]
    for level in range(1, max(len(path.resolve().parts) for path in inputs) + 1):
        counts = Counter(map(key, names))
        names = [
            "-".join(path.resolve().parts[1:][-level:]) if counts[key(old)] > 1 else old
            for path, old in zip(inputs, names, strict=True)
        ]
    counts = Counter(map(key, names))
    return [f"{old}-{n}" if counts[key(old)] > 1 else old for n, old in enumerate(names, start=1)]
