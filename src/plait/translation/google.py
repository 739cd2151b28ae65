"""Google Cloud Translation, Basic edition (v2). It is sent the text, never the sound."""

import os
from functools import cache

import httpx
from pydantic import AliasPath, BaseModel, Field, ValidationError

from plait.audio import Samples
from plait.errors import TranslationError, TranslatorDownError, UsageError
from plait.text.chinese import ChineseScript
from plait.transcript import Segment
from plait.translation import source_language

# plait's own name, so that a key which was set for another program sends nothing anywhere.
KEY_VARIABLE = "PLAIT_GOOGLE_API_KEY"
_URL = "https://translation.googleapis.com/language/translate/v2"
_TIMEOUT = 10  # seconds
_CHINESE = {ChineseScript.SIMPLIFIED: "zh-CN", ChineseScript.TRADITIONAL: "zh-TW"}


class _Answer(BaseModel):
    text: str = Field(validation_alias=AliasPath("data", "translations", 0, "translatedText"))


class _Refusal(BaseModel):
    message: str = Field(validation_alias=AliasPath("error", "message"))


def api_key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


@cache
def _client() -> httpx.Client:
    return httpx.Client(timeout=_TIMEOUT)


class GoogleTranslator:
    def __init__(self, target: str, chinese: ChineseScript = ChineseScript.SIMPLIFIED) -> None:
        self._key = api_key()
        if not (self._key and self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"set {KEY_VARIABLE} to your Google Cloud Translation API key")
        self.target = target
        self._codes = {"zh": _CHINESE[chinese]}
        self._url = os.environ.get("PLAIT_GOOGLE_URL", _URL)

    def translate(self, segment: Segment, samples: Samples) -> str:
        # Left to detect the source, Google returns text that is mostly in the target untouched.
        source = source_language(segment, self.target)
        request = {
            "q": [segment.text],
            "source": self._codes.get(source, source),
            "target": self._codes.get(self.target, self.target),
            "format": "text",  # the default is HTML, which comes back escaped
        }
        try:
            response = _client().post(
                self._url, json=request, headers={"X-Goog-Api-Key": self._key}
            )
        except httpx.HTTPError as error:
            raise TranslatorDownError(f"cannot reach Google: {error}") from error
        try:
            if response.is_success:
                return _Answer.model_validate_json(response.content).text
            cause = _Refusal.model_validate_json(response.content).message
        except ValidationError:
            cause = "not an answer of Cloud Translation"
        # The message goes into the transcript, and one about a suspended key quotes the key.
        cause = cause.replace(self._key, "...")
        kind = TranslationError if response.is_client_error else TranslatorDownError
        raise kind(f"Google answered {response.status_code}: {cause}")
