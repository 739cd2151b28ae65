"""The models that are served. They are loaded at the start, and no request can name another."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Depends
from starlette.requests import HTTPConnection

from plait.audio import Samples
from plait.engines.whisper.recognizer import WhisperRecognizer
from plait.errors import UsageError
from plait.options import SPEAKERS
from plait.pipeline.live.partials import warm_up
from plait.pipeline.loading import public_name
from plait.pipeline.transcriber import Transcriber
from plait.server.limits import Limits
from plait.server.transcriber import TranscriberInTurn
from plait.server.turns import Account, Client, TranslatorInTurn, Turns
from plait.text.chinese import ChineseScript
from plait.text.languages import major_codes
from plait.translation import Translator
from plait.translation.model import ModelTranslator
from plait.translation.speech import SpeechTranslator
from plait.types.transcript import Segment

NO_SPEAKERS: dict[str, Any] = {"speakers": None, "speaker_names": ()}

_MAX_NAME = 200  # an answer repeats a speaker's name for each segment


class _Observed:
    def __init__(self, translator: Translator, observer: Callable[[Segment], None]) -> None:
        self.target = translator.target
        self._translator = translator
        self._observer = observer

    def translate(self, segment: Segment, samples: Samples) -> str:
        self._observer(segment)
        return self._translator.translate(segment, samples)


class Service:
    def __init__(
        self, transcriber: Transcriber, limits: Limits, live: Transcriber | None = None
    ) -> None:
        """`live` is for live audio, if that has a model of its own."""
        live = live or transcriber
        self.model = public_name(transcriber.options.model)
        self.live_model = public_name(live.options.model)
        # A model on another server does not list its languages.
        self.languages = transcriber.recognizer.capabilities.languages or major_codes()
        self.translators = transcriber.translators
        self.translators.load_all()
        self.speakers = transcriber.options.speakers
        self.limits = limits
        self.started = int(time.time())
        self.streams = 0
        self._transcribers = {self.model: transcriber, self.live_model: live}
        self._turns = Turns()
        self._uploads = Account()
        transcriber.check()
        warm_up(live)

    @property
    def models(self) -> list[str]:
        return list(self._transcribers)

    def uploader(self, left: threading.Event) -> Client:
        return Client(self._uploads, left)

    def transcriber(self, client: Client, model: str | None = None, **settings: Any) -> Transcriber:
        """One that works in the client's turns. Its settings take the place of the server's.

        `model` is one of `models`; without it, the one for files.
        """
        served = self._transcribers[model or self.model]
        if "prompt" not in served.recognizer.capabilities.options:
            settings.pop("prompt", None)  # many of OpenAI's clients always send one
        transcriber = TranscriberInTurn(served.with_settings(**settings), self._turns, client)
        if any(len(name) > _MAX_NAME for name in transcriber.options.speaker_names):
            raise UsageError(f"a speaker's name may have up to {_MAX_NAME} characters")
        target, chinese = transcriber.options.translate_to, transcriber.options.characters
        transcriber.translator = self.translator(client, target, chinese) if target else None
        transcriber.check()
        return transcriber

    def live_transcriber(
        self, client: Client, model: str | None = None, **settings: Any
    ) -> Transcriber:
        if asked := [name for name in SPEAKERS if settings.get(name)]:
            raise UsageError(f"{asked[0]} cannot be used with live audio")
        return self.transcriber(client, model or self.live_model, **settings | NO_SPEAKERS)

    def token_ids(self, model: str, text: str) -> list[int]:
        """The text in a model's vocabulary. Only Whisper has one that clients know."""
        recognizer = self._transcribers[model].recognizer
        if not isinstance(recognizer, WhisperRecognizer):
            return []
        return recognizer.model.vocabulary.encode(text)

    def translator(
        self,
        client: Client,
        language: str,
        chinese: ChineseScript,
        on_sound: Callable[[Segment], None] = lambda segment: None,
    ) -> Translator:
        """`on_sound` is given each segment that is translated from its sound and not its words."""
        translator = self.translators.to(language, chinese)
        if isinstance(translator, SpeechTranslator):
            translator = _Observed(translator, on_sound)
        elif isinstance(translator, ModelTranslator):
            english = translator.english
            translator = replace(translator, english=lambda: _Observed(english(), on_sound))
        if self.translators.uses_google(translator.target):
            # It only waits, so it needs no turn, but it is not retried for a client that has left.
            return _Observed(translator, lambda segment: client.check())
        return TranslatorInTurn(translator, self._turns, client)

    def speech_translator(self, client: Client, prompt: str) -> Translator:
        english = replace(self.translators.english, prompt=prompt)
        return TranslatorInTurn(english, self._turns, client)


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
