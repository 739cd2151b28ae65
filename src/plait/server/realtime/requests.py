"""Read the events that a client sends."""

import base64
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator
from pydantic_core import from_json

from plait.server.errors import ApiError
from plait.server.realtime.session import SessionUpdate

_MAX_EVENT_CHARACTERS = 256_000  # but for audio; as many as the URL of plait's own WebSocket
_MAX_ID_CHARACTERS = 512


def _decoded(audio: object) -> bytes:
    if not isinstance(audio, str):
        raise ValueError("should be a string of base64")
    try:
        return base64.b64decode(audio, validate=True)
    except ValueError:
        raise ValueError("should be base64") from None


class Update(BaseModel):
    type: str
    session: SessionUpdate


class Append(BaseModel):
    audio: Annotated[bytes, BeforeValidator(_decoded)]


class Commit(BaseModel):
    pass


class Clear(BaseModel):
    pass


Request = Update | Append | Commit | Clear

_KINDS: dict[str, type[Request]] = {
    "session.update": Update,
    "transcription_session.update": Update,
    "input_audio_buffer.append": Append,
    "input_audio_buffer.commit": Commit,
    "input_audio_buffer.clear": Clear,
}


def parse(frame: bytes | str) -> dict[str, Any]:
    try:
        text = frame if isinstance(frame, str) else frame.decode()
        # Megabytes of small values would take many times their size in memory.
        if text.count(",") > _MAX_EVENT_CHARACTERS:
            raise _too_large()
        event = from_json(text)
    except ValueError:
        event = None
    if not isinstance(event, dict):
        raise ApiError(400, "an event must be a JSON object, with audio in base64", "invalid_json")
    return event


def event_id(event: dict[str, Any]) -> str | None:
    given = event.get("event_id")
    return given[:_MAX_ID_CHARACTERS] if isinstance(given, str) else None


def read(event: dict[str, Any], size: int) -> Request:
    """`size` is the length of the frame that held the event."""
    if not (kind := _KINDS.get(str(event.get("type")))):
        message = f"type: this server only transcribes, and takes {', '.join(_KINDS)}"
        raise ApiError(400, message, "invalid_value", "type")
    if kind is not Append and size > _MAX_EVENT_CHARACTERS:
        raise _too_large()
    return kind.model_validate(event)


def _too_large() -> ApiError:
    message = f"an event may have up to {_MAX_EVENT_CHARACTERS / 1e3:g} kB besides its audio"
    return ApiError(413, message, "too_large")
