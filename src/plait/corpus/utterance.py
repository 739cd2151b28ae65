"""An utterance, and its making from a row of a table."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from plait.corpus.cells import parse_channel, parse_seconds, parse_spans, parse_tags
from plait.corpus.columns import COLUMNS
from plait.corpus.table import Header, Row
from plait.text.languages import language_codes
from plait.types.utterance import Utterance

_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL_MARK = re.compile(r"([.,])(?:\d{1,2}|\d{4,})\b")  # one that cannot be for thousands

_languages = cache(language_codes)

PARTIAL = (("partial", "yes"),)  # the extra column of a row from a partial transcript
MODEL_LABELLED = (("labels", "model-labelled"),)  # that of a row whose text nobody has corrected


def is_model_labelled(column: tuple[str, str]) -> bool:
    """Whether an extra column, as its heading and its cell, is that mark."""
    return tuple(text.strip().lower() for text in column) in (
        *MODEL_LABELLED,
        ("labels", "model-labeled"),
    )


class ClipIds:
    """Ids for rows that have none. Clips of one name in several folders gain their folder's."""

    def __init__(self) -> None:
        self._files: dict[str, Path] = {}

    def __call__(self, audio: Path, *suffixes: str | None) -> str:
        name = "-".join(filter(None, [audio.stem, *suffixes]))
        is_taken = self._files.setdefault(name, audio) != audio
        return f"{audio.parent.name}-{name}" if is_taken else name


class RowParser:
    """Makes utterances of one table's rows."""

    def __init__(self, header: Header, rows: Iterable[Row]) -> None:
        columns = enumerate(zip(header.names, header.headings, strict=True))
        self._extra = [(n, heading) for n, (name, heading) in columns if name not in COLUMNS]
        self._clip_id = ClipIds()
        timed = [index for index, name in enumerate(header.names) if name in ("start", "end")]
        times = " ".join(row[index] for _, row in rows for index in timed if index < len(row))
        self._decimal_marks = set(_DECIMAL_MARK.findall(times))
        self._has_both_marks = "," in times and "." in times

    def __call__(self, row: Row, cells: Mapping[str, str], audio: Path | None) -> Utterance:
        line, written = row
        start, end, channel = cells.get("start"), cells.get("end"), cells.get("channel")
        utterance = Utterance(
            id=cells.get("id") or (self._clip_id(audio, start, channel) if audio else str(line)),
            text=cells.get("text", ""),
            path=audio,
            speaker=cells.get("speaker") or None,
            languages=_languages(cells.get("languages")),
            start=self._seconds(start) if start else 0.0,
            end=self._seconds(end) if end else None,
            channel=parse_channel(channel) if channel else None,
            tags=parse_tags(cells["tags"]) if "tags" in cells else (),
            spans=parse_spans(cells["spans"]) if "spans" in cells else (),
            pos=tuple(cells["pos"].upper().split()) if "pos" in cells else (),
            source=cells.get("source") or None,
            extra=self._extra_cells(written) if self._extra else (),
        )
        utterance.check()
        return utterance

    def _extra_cells(self, row: list[str]) -> tuple[tuple[str, str], ...]:
        cells = ((n, heading, row[n] if n < len(row) else "") for n, heading in self._extra)
        return tuple(
            (heading or f"column {n + 1}", cell) for n, heading, cell in cells if heading or cell
        )

    def _seconds(self, cell: str) -> float:
        match = self._has_both_marks and _THOUSANDS.fullmatch(cell)
        if match and self._decimal_marks != {match[1]}:
            raise ValueError(
                f"{cell!r} may be in thousands, as the times have both commas and points; use one"
            )
        return parse_seconds(cell)
