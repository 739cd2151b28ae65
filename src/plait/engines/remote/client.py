"""An HTTP client for OpenAI's transcription API, with format fallback and exponential back-off."""

import logging
import random
import re
import weakref
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from time import monotonic, sleep, time

import httpx

from plait.audio import Samples
from plait.audio.encode import to_pcm, to_wav
from plait.engines.remote.endpoint import KEY_VARIABLE, Endpoint
from plait.engines.remote.replies import Refusal, Reply, printable
from plait.errors import RemoteError

logger = logging.getLogger(__name__)

# All in seconds.
_PAUSES = (1, 2, 4, 8, 16, 32)  # over a minute in all, as rate limits are counted by the minute
_MAX_RETRY_AFTER = 120
_CONNECT_TIMEOUT, _TIMEOUT = 10, 120

_MAX_REPLY_BYTES = 1_000_000
_BAD_REQUEST = (400, 415, 422, 501)
_ABOUT_FORMAT = re.compile(r"response.format|verbose_json|granularit", re.IGNORECASE)

_Form = Mapping[str, str | list[str]]
_FORMATS: tuple[_Form, ...] = (
    {"response_format": "verbose_json", "timestamp_granularities[]": "word"},
    {"response_format": "json"},
    {"response_format": "text"},
)


class _FormRefusedError(RemoteError):
    """A request that the server may take with other fields."""


class _TransientError(RemoteError):
    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class TranscriptionClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # Not compressed, so that the limit on a reply's size also limits memory.
        headers = {"Accept-Encoding": "identity"}
        if endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key}"
        self._http = httpx.Client(
            headers=headers,
            timeout=httpx.Timeout(_TIMEOUT, connect=_CONNECT_TIMEOUT),
            follow_redirects=False,  # audio and key go only where the user said
            trust_env=not endpoint.is_loopback,  # a proxy would take them off this machine
            verify=httpx.create_ssl_context(),
        )
        weakref.finalize(self, self._http.close)
        self._first_form: dict[tuple[str, ...], int] = {}  # the last accepted, by languages

    def transcribe(self, samples: Samples, languages: tuple[str, ...], prompt: str) -> Reply:
        """Ask for the most that the API offers, and then for less until the server accepts."""
        wav, refusals = to_wav(to_pcm(samples)), []
        common = {"model": self._endpoint.model} | ({"prompt": prompt} if prompt else {})
        for index, form in [*enumerate(_forms(languages))][self._first_form.get(languages, 0) :]:
            try:
                reply = self._post_with_retries(wav, {**common, **form})
            except _FormRefusedError as error:
                refusals.append(error)
            else:
                self._first_form[languages] = index
                return reply
        # A complaint about the format would hide what is wrong with all of the requests.
        raise min(refusals, key=lambda error: bool(_ABOUT_FORMAT.search(str(error))))

    def _post_with_retries(self, wav: bytes, form: _Form) -> Reply:
        for pause in _PAUSES:
            try:
                return self._post(wav, form)
            except _TransientError as error:
                if error.retry_after > _MAX_RETRY_AFTER:
                    wait = f"it asks for a wait of {error.retry_after:.0f} s"
                    raise RemoteError(f"{error}; {wait}") from None
                # The jitter keeps the workers of one batch from coming back together.
                seconds = max(error.retry_after, pause * random.uniform(1, 1.25))
                logger.warning("%s; trying again in %.0f s", error, seconds)
                sleep(seconds)
        return self._post(wav, form)

    def _post(self, wav: bytes, form: _Form) -> Reply:
        endpoint, files = self._endpoint, {"file": ("speech.wav", wav, "audio/wav")}
        try:
            with self._http.stream("POST", endpoint.url, data=form, files=files) as response:
                body = self._read(response)
        except httpx.HTTPError as error:
            cause = printable(endpoint.redacted(str(error))) or type(error).__name__
            raise _TransientError(f"no answer from {endpoint.host}: {cause}") from None
        if not response.is_success:
            raise self._failure(response, body)
        if not (reply := Reply.parse(body, response.headers.get("Content-Type", ""))):
            raise RemoteError(f"the answer from {endpoint.url} is not a transcript")
        return reply

    def _read(self, response: httpx.Response) -> str:
        body, deadline = bytearray(), monotonic() + _TIMEOUT
        for piece in response.iter_raw():
            body += piece
            if len(body) > _MAX_REPLY_BYTES:
                raise RemoteError(f"the answer from {self._endpoint.host} is far too long")
            if monotonic() > deadline:
                raise httpx.ReadTimeout("timed out")
        return body.decode("utf-8-sig", errors="replace")

    def _failure(self, response: httpx.Response, body: str) -> RemoteError:
        endpoint, status = self._endpoint, response.status_code
        refusal = Refusal.parse(body, response.reason_phrase)
        cause = printable(endpoint.redacted(refusal.message)).rstrip(".")
        message = f"{endpoint.host} answered {status}: {cause}"
        if status in (401, 403):
            return RemoteError(f"{message}; {'check' if endpoint.key else 'set'} {KEY_VARIABLE}")
        if status in (404, 405):
            return RemoteError(f"{message}; check the model's name, and the address {endpoint.url}")
        if response.is_redirect:
            return RemoteError(f"{message}; plait follows no redirect, so give the final address")
        if status in _BAD_REQUEST or _ABOUT_FORMAT.search(cause):
            return _FormRefusedError(message)
        is_transient = status in (408, 409, 429) or response.is_server_error
        if is_transient and refusal.code != "insufficient_quota":
            return _TransientError(message, retry_after(response))
        return RemoteError(message)


def retry_after(response: httpx.Response) -> float:
    """Read the Retry-After header, which holds either seconds or a date."""
    value = response.headers.get("Retry-After", "")
    try:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time() if date else float(value))
    except (ValueError, OverflowError):
        return 0.0


def _forms(languages: tuple[str, ...]) -> list[_Form]:
    """The richest first. With one of several languages in `language`, a model would translate."""
    named: _Form = {"language" if len(languages) == 1 else "languages[]": list(languages)}
    options = [named, {}] if languages else [{}]
    return [{**form, **option} for form in _FORMATS for option in options]
