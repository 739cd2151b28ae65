"""Text as the public functions take it: in files, or as a list of utterances."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from plait.corpus.arguments import StrPath, as_path
from plait.corpus.manifest import stream_texts
from plait.errors import SettingError
from plait.files import check_outputs
from plait.types.utterance import Utterance

TextInput = StrPath | Iterable[StrPath] | Iterable[Utterance]


@dataclass(frozen=True)
class TextInMemory:
    name: str  # stands where a file's name would, in messages
    utterances: tuple[Utterance, ...]

    def __str__(self) -> str:
        return self.name


TextSource = Path | TextInMemory


def as_list(items: object) -> list[Any]:
    """Accept one item where several may be given. None is no items."""
    if isinstance(items, Iterable) and not isinstance(items, str | bytes):
        return list(items)
    return [] if items is None else [items]


def text_sources(name: str, text: object) -> list[TextSource]:
    """One string is a file. A list holds utterances, unless its first item is or names a file."""
    items = as_list(text)
    if not items or isinstance(text, str) or _is_file(items[0]):
        return [as_path(name, item) for item in items]
    utterances = (_as_utterance(item, number, name) for number, item in enumerate(items, 1))
    return [TextInMemory(name, tuple(utterances))]


def text_source(name: str, text: object) -> TextSource:
    if len(sources := text_sources(name, text)) != 1:
        raise SettingError(f"{name}: should be one file, or a list of utterances")
    return sources[0]


def utterances_of(source: TextSource) -> Iterator[Utterance]:
    return stream_texts(source) if isinstance(source, Path) else iter(source.utterances)


def checked_output(
    output: StrPath | None, inputs: Iterable[object], *, overwrite: bool
) -> Path | None:
    """Guard an optional output, against those of the inputs that are files."""
    if output is None:
        return None
    path, files = as_path("output", output), [item for item in inputs if isinstance(item, Path)]
    check_outputs([path], files, overwrite=overwrite)
    return path


def _is_file(item: object) -> bool:
    # Unlike `Path.is_file`, this accepts a sentence that is too long for a file's name.
    return isinstance(item, PathLike) or (isinstance(item, str) and os.path.isfile(item))  # noqa: PTH113


def _as_utterance(item: object, number: int, name: str) -> Utterance:
    if not isinstance(item, str | Utterance):
        raise SettingError(f"{name}: should be a path or a list of strings, not {item!r:.80}")
    return Utterance(str(number), item.removesuffix("\n")) if isinstance(item, str) else item
