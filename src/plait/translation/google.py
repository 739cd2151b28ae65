"""Google Cloud Translation, Basic edition (v2). It is sent the text, never the sound."""

import os
import re
from functools import cache

import httpx
from pydantic import AliasPath, BaseModel, Field, ValidationError

from plait.audio import Samples
from plait.engines.remote.client import retry_after
from plait.errors import TranslationError, TranslatorDownError, UsageError
from plait.text.chinese import ChineseScript
from plait.translation import TemporaryError, source_language
from plait.translation.tags import closest, code_of, language_tag
from plait.types.transcript import Segment

# plait's own name, so that a key which was set for another program sends nothing anywhere.
KEY_VARIABLE = "PLAIT_GOOGLE_API_KEY"
_URL = "https://translation.googleapis.com/language/translate/v2"
_TIMEOUT = 10  # seconds
# How long a failure is worth waiting out, in seconds. Google counts its rate limits by the minute.
_OUTAGE, _RATE_LIMIT = 8.0, 65.0
# The codes with a script or a region in Google's list of languages.
_VARIANTS = ("fr-CA", "fr-FR", "mni-Mtei", "ms-Arab", "pa-Arab", "pt-BR", "pt-PT", "zh-CN", "zh-TW")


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
        self.target = _google_code(target)
        self._chinese = chinese
        self._url = os.environ.get("PLAIT_GOOGLE_URL", _URL)

    def translate(self, segment: Segment, samples: Samples) -> str:
        # Left to detect the source, Google returns text that is mostly in the target untouched.
        source = language_tag(source_language(segment, self.target), self._chinese)
        request = {
            "q": [segment.native_text],
            "source": _google_code(source),
            "target": self.target,
            "format": "text",  # the default is HTML, which comes back escaped
        }
        try:
            response = _client().post(
                self._url, json=request, headers={"X-Goog-Api-Key": self._key}
            )
        except httpx.HTTPError as error:
            raise TemporaryError(f"cannot reach Google: {error}", _OUTAGE) from error
        try:
            if response.is_success:
                return _Answer.model_validate_json(response.content).text
            cause = _Refusal.model_validate_json(response.content).message
        except ValidationError:
            cause = "not an answer of Cloud Translation"
        # The message goes into the transcript, and one about a suspended key quotes the key.
        raise _failure(response, cause.replace(self._key, "..."))


def _google_code(tag: str) -> str:
    """A script that is not in Google's list is asked for all the same, for Google to judge."""
    if "-" not in tag:
        return tag
    bare = [] if code_of(tag) == "zh" else [code_of(tag)]  # Chinese is listed only by region
    return closest(tag, [*bare, *_VARIANTS]) or tag


def _failure(response: httpx.Response, cause: str) -> TranslationError:
    """Google answers 403 both for a quota and for a bad key, and 400 for a key or a sentence."""
    status = response.status_code
    message = f"Google answered {status}: {cause}"
    reasons = response.text if status == 403 else ""
    if status == 429 or re.search(r"(?i)rate.?limit", reasons):
        return TemporaryError(message, _RATE_LIMIT, retry_after(response))
    if status == 408 or response.is_server_error or re.search(r"(?i)limit.?exc|quota", reasons):
        return TemporaryError(message, _OUTAGE, retry_after(response))
    if status in (400, 413) and "API key" not in cause:
        return TranslationError(message)
    return TranslatorDownError(message)
