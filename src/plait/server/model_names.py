"""The names under which a client may ask for a model."""

import re

from plait.server.errors import ApiError
from plait.server.service import Service

USUAL_ALIAS = "whisper-1"

# What programs that were written for OpenAI ask for, perhaps with the date of a snapshot.
_ALIAS = re.compile(
    r"whisper-1|gpt-(4o-|4o-mini-|live-)?transcribe(-diarize)?(-latest|-\d{4}-\d\d-\d\d)?"
)


def served_model(name: str, service: Service, *, is_live: bool = False) -> str:
    """One of the service's models. OpenAI's names stand for the one that suits the work."""
    if name in service.models:
        return name
    if _ALIAS.fullmatch(name):
        return service.live_model if is_live else service.model
    served = " and ".join(map(repr, service.models))
    message = f"this server has only {served}, and takes OpenAI's names, such as {USUAL_ALIAS!r}"
    raise ApiError(404, message, "model_not_found", "model")
