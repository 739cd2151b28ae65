"""Answers that are sent piece by piece, as server-sent events."""

import json
from collections.abc import Iterator
from typing import Any

from starlette.responses import StreamingResponse

from plait.server.errors import EXPECTED, ApiError

Event = dict[str, Any]


def event_stream(events: Iterator[Event | None]) -> StreamingResponse:
    """None is sent as a comment, which keeps a client or a proxy from timing out."""

    def lines() -> Iterator[str]:
        try:
            yield from map(_line, events)
        except Exception as error:  # the status has been sent, so the error is an event too
            yield _line(ApiError.of(error).body)
            if not isinstance(error, EXPECTED):
                raise

    return StreamingResponse(lines(), media_type="text/event-stream")


def _line(event: Event | None) -> str:
    return f"data: {json.dumps(event)}\n\n" if event else ":\n\n"
