"""Read the JSON files that plait stores, which say which version of their format they are."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from plait.errors import FileError
from plait.files.inputs import read_text

_Stored = TypeVar("_Stored")


class _Versioned(BaseModel):
    version: int = 0


def read_versioned(path: Path, schema: TypeAdapter[_Stored], version: int, kind: str) -> _Stored:
    """`version` is the newest that can be read, and `kind` tells the user what was expected."""
    text = read_text(path)
    try:
        if _Versioned.model_validate_json(text).version > version:
            raise FileError(f"{path}: made by a newer plait; upgrade plait to use it")
        return schema.validate_json(text)
    except ValidationError as error:
        raise FileError(f"{path}: not {kind}") from error
