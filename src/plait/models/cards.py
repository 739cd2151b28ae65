"""Read the JSON files of a model's folder."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from plait.errors import ModelError
from plait.files import read_text

_Content = TypeVar("_Content")


def read_json(path: Path, kind: TypeAdapter[_Content]) -> _Content:
    try:
        return kind.validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        parts = (str(path), ".".join(map(str, first["loc"])), first["msg"])
        raise ModelError(": ".join(filter(None, parts))) from error


def read_object(path: Path) -> dict[str, Any]:
    """A JSON object, which is empty if the file is not there."""
    return read_json(path, TypeAdapter(dict[str, Any])) if path.exists() else {}
