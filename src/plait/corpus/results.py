"""What the corpus functions return. `to_dict()` is fit for JSON, and counts the utterances."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from plait.types.utterance import Utterance

problem_log = logging.getLogger(__name__)  # for what a result's `problems` also list


@dataclass(frozen=True)
class WrittenManifest:
    """A manifest's file, and the utterances that were written to it."""

    path: Path
    utterances: list[Utterance] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"path": str(self.path), "utterances": len(self.utterances)}


@dataclass(frozen=True)
class ImportResult(WrittenManifest):
    problems: list[str]  # inputs that failed; with any, the manifest is incomplete
    skipped: dict[str, list[str]]  # the places of what has no use in a corpus, by the reason

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"problems": self.problems, "skipped": self.skipped}


@dataclass(frozen=True)
class SpliceResult(WrittenManifest):
    pieces: WrittenManifest  # the two stretches of the sources that make up each utterance
    dropped: dict[Path, dict[str, int]]  # counts of unusable sources, by manifest and reason

    def to_dict(self) -> dict[str, Any]:
        dropped = {str(manifest): counts for manifest, counts in self.dropped.items()}
        return super().to_dict() | {"pieces": self.pieces.to_dict(), "dropped": dropped}


@dataclass(frozen=True)
class ExportResult:
    path: Path  # the folder
    utterances: list[Utterance] = field(repr=False)
    files: list[Path] = field(repr=False)
    removed: list[Path]  # what an earlier export wrote and this one did not

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "utterances": len(self.utterances),
            "files": list(map(str, self.files)),
            "removed": list(map(str, self.removed)),
        }


@dataclass(frozen=True)
class SplitResult:
    parts: dict[str, WrittenManifest]  # `train`, `dev` and `test`, but none with a share of 0
    by: str  # what no two parts share: `speaker` or `recording`
    removed: list[Path]  # parts of an earlier split
    kept: list[Path]  # files that have the name of an unused part, and hold other utterances

    def to_dict(self) -> dict[str, Any]:
        parts = {name: part.to_dict() for name, part in self.parts.items()}
        return {
            "parts": parts,
            "by": self.by,
            "removed": list(map(str, self.removed)),
            "kept": list(map(str, self.kept)),
        }
