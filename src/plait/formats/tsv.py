"""A table with a row for each word."""

import csv
import io
from pathlib import Path

from plait.types.transcript import Transcript


def render(transcript: Transcript, folder: Path) -> str:
    writer = csv.writer(buffer := io.StringIO(), delimiter="\t", lineterminator="\n")
    has_speakers = any(segment.speaker for segment in transcript.segments)
    extra = ["speaker"] * has_speakers + ["translation"] * bool(transcript.translated_to)
    writer.writerow(
        ["start", "end", "text", "language", "confidence", "segment", "channel", *extra]
    )
    writer.writerows(
        [
            f"{word.start:.3f}",
            f"{word.end:.3f}",
            _as_text(word.text),
            _as_text(word.language),
            f"{word.confidence:.3f}",
            number,
            segment.channel,
            *(_as_text(getattr(segment, name) or "") for name in extra),
        ]
        for number, segment in enumerate(transcript.segments, start=1)
        for word in segment.words
    )
    return buffer.getvalue()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
