"""The record of a cached conversion: what it was made from, and the checksums of its files."""

import hashlib
from pathlib import Path

import xxhash
from pydantic import BaseModel, ValidationError

_NAME = "conversion.json"


class ConversionRecord(BaseModel):
    version: int = 1
    converter: int  # its revision
    source: str  # a Hugging Face name, or the fingerprint of a folder's files
    checksums: dict[str, str]

    @classmethod
    def of(cls, folder: Path, converter: int, source: str) -> "ConversionRecord":
        checksums = {path.name: _checksum(path) for path in sorted(folder.iterdir())}
        return cls(converter=converter, source=source, checksums=checksums)

    @classmethod
    def load(cls, folder: Path) -> "ConversionRecord | None":
        try:
            return cls.model_validate_json((folder / _NAME).read_bytes())
        except (OSError, ValidationError):
            return None

    def save(self, folder: Path) -> None:
        (folder / _NAME).write_text(self.model_dump_json(indent=2), encoding="utf-8")

    def is_intact(self, folder: Path, *names: str) -> bool:
        """Whether those files, or else all, are as they were written."""
        try:
            return all(
                _checksum(folder / n) == self.checksums.get(n) for n in names or self.checksums
            )
        except OSError:
            return False


def _checksum(path: Path) -> str:
    # Every load reads the whole model for this, and XXH3 is several times as fast as SHA-256.
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
