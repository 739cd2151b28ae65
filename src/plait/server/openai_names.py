"""What OpenAI's clients mean by the name of a model, and by that of a language."""

import re

from plait.engines import Hints
from plait.pipeline.transcriber import Transcriber
from plait.server.errors import ApiError
from plait.server.service import Service
from plait.text.languages import LINGUA_FRANCA, language_codes

USUAL_ALIAS = "whisper-1"

# What programs that were written for OpenAI ask for, perhaps with the date of a snapshot.
_ALIAS = re.compile(
    r"(whisper-1|gpt-realtime-whisper|gpt-(4o-|4o-mini-|live-)?transcribe(-diarize)?)"
    r"(-latest|-\d{4}-\d\d-\d\d)?"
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


def expected_languages(language: str, transcriber: Transcriber) -> tuple[str, ...]:
    """The field `language` can name only one, so it says what to expect and rules nothing out."""
    codes = language_codes(language)
    transcriber.recognizer.capabilities.check(Hints(codes))
    # English is always expected. Saying so would only make the other language harder to find.
    return tuple(code for code in codes if code != LINGUA_FRANCA)
