"""The models that are served. They are loaded before the first request, and no other ever is."""

import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from plait.engines import Recognizer
from plait.pipeline.live.drafts import warm_up
from plait.pipeline.progress import Options
from plait.pipeline.translators import Translators
from plait.server.limits import Limits
from plait.server.turns import Account, Client, RecognizerInTurn, TranslatorInTurn, Turns
from plait.text.chinese import ChineseScript
from plait.translation import Translator


class Service:
    def __init__(
        self, model: str, recognizer: Recognizer, translators: Translators, limits: Limits
    ) -> None:
        # Clients have no business knowing where a folder is.
        folder = Path(model).expanduser()
        self.model = folder.resolve().name if folder.is_dir() else model
        self.languages = recognizer.languages
        self.translators = translators
        self.limits = limits
        self.started = int(time.time())
        self.streams = 0
        self._recognizer = recognizer
        self._turns = Turns()
        self._uploads = Account()
        warm_up(recognizer, Options())

    def uploader(self, left: threading.Event) -> Client:
        return Client(self._uploads, left)

    def recognizer(self, client: Client) -> Recognizer:
        return RecognizerInTurn(self._recognizer, self._turns, client)

    def translator(self, client: Client, language: str, chinese: ChineseScript) -> Translator:
        translator = self.translators.to(language, chinese)
        if self.translators.uses_google(translator.target):  # which only waits
            return translator
        return TranslatorInTurn(translator, self._turns, client)

    def interpreter(self, client: Client, prompt: str) -> Translator:
        english = replace(self.translators.english, prompt=prompt)
        return TranslatorInTurn(english, self._turns, client)


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
