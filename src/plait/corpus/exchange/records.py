"""What the JSON layouts share: reading records, and carrying custom fields."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from plait.corpus.cells import parse_spans, parse_tags, render_spans
from plait.corpus.exchange.collector import Collector
from plait.errors import FileError
from plait.types.utterance import Utterance

_MAX_OVERRUN = 1.0  # seconds; an annotation may well end a little after its audio


def read_records(path: Path, collector: Collector) -> Iterator[tuple[str, Any]]:
    """The place and the value of each line of JSONL, or of each item of a JSON array."""
    if (text := collector.text(path)).lstrip().startswith("["):
        try:
            items = from_json(text)
        except ValueError as error:
            raise FileError(f"{path}: not JSON ({error})") from error
        yield from ((f"{path}: item {number}", item) for number, item in enumerate(items, 1))
        return
    for place, line in collector.lines(path):
        try:
            yield place, from_json(line)
        except ValueError as error:
            collector.problems.append(f"{place}: not JSON ({error})")


def json_lines(rows: Iterable[Mapping[str, Any]]) -> str:
    filled = ({name: value for name, value in row.items() if value is not None} for row in rows)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in filled)


def custom_fields(utterance: Utterance, reserved: Collection[str] = ()) -> dict[str, str]:
    """Its labels and the user's own columns. A heading that the layout reserves gains a prefix."""
    labels = {
        "tags": " ".join(utterance.tags),
        "pos": " ".join(utterance.pos),
        "spans": render_spans(utterance.spans),
        "source": utterance.source,
    }
    return {name: value for name, value in labels.items() if value} | {
        f"original_{heading}" if heading in reserved else heading: cell
        for heading, cell in utterance.extra
    }


def with_custom_fields(utterance: Utterance, fields: Mapping[str, Any]) -> Utterance:
    """The inverse of `custom_fields`. Values that are not strings are carried along as JSON."""
    labels = {
        name: value
        for name, value in fields.items()
        if name in ("tags", "pos", "spans", "source") and isinstance(value, str)
    }
    extra = (
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in fields.items()
        if name not in labels and value is not None
    )
    return replace(
        utterance,
        tags=parse_tags(labels.get("tags", "")) or utterance.tags,
        pos=tuple(labels.get("pos", "").upper().split()),
        spans=parse_spans(labels.get("spans", "")),
        source=labels.get("source") or None,
        extra=tuple(extra),
    )


def end_within(utterance: Utterance, seconds: float) -> float:
    """Clip its end to audio of this length. It is an error if much of its audio is missing."""
    end = utterance.end or seconds
    if utterance.start >= seconds or end > seconds + _MAX_OVERRUN:
        raise FileError(f"{utterance.path}: ends at {seconds:.1f} s, before {utterance.id} does")
    return min(end, seconds)
