"""Choose the translator for a language."""

import logging
from collections.abc import Callable
from functools import cached_property

from plait.engines import Interpreter, Recognizer
from plait.engines.whisper.names import stock_model
from plait.errors import ModelError, UsageError
from plait.text.chinese import ChineseScript
from plait.text.languages import find_language, language_name
from plait.translation import Translator, google
from plait.translation.model import ModelTranslator, TextModel
from plait.translation.speech import SpeechTranslator

logger = logging.getLogger(__name__)

GOOGLE = "google"


class Translators:
    """Whisper for English, and for the rest the model that is named, or else Google.

    Models are loaded when they are first needed. `load` opens a recognizer by name.
    """

    def __init__(
        self,
        name: str | None,
        recognizer: Callable[[], Recognizer],
        load: Callable[[str], Recognizer],
        threads: int = 0,
        on_conversion: Callable[[float], None] = lambda fraction: None,
    ) -> None:
        self._name = name
        self._recognizer = recognizer
        self._load = load
        self._threads = threads
        self._on_conversion = on_conversion

    def to(self, language: str, chinese: ChineseScript = ChineseScript.SIMPLIFIED) -> Translator:
        target = find_language(language).code
        if self.uses_google(target):
            return google.GoogleTranslator(target, chinese)
        if self.text_model and (target != "en" or "en" in (self.text_model.targets or ["en"])):
            return ModelTranslator(self.text_model, target, lambda: self.english)
        if target == "en":
            return self.english
        raise UsageError(
            f"translating to {language_name(target)} needs a model (--translator NAME), or a key "
            f"for Google Cloud Translation in {google.KEY_VARIABLE}"
        )

    def load_all(self) -> None:
        """After this, no call downloads or opens a model."""
        try:
            _ = self.english
        except ModelError as error:
            logger.warning("cannot translate to English: %s", error)
            self._load = _refuse
        _ = self.text_model
        if self._name and self.uses_google("en"):
            self.to("en")  # which checks for the key

    def uses_google(self, target: str) -> bool:
        if self._name:
            return self._name.lower() == GOOGLE
        return target != "en" and bool(google.api_key())

    @cached_property
    def english(self) -> SpeechTranslator:
        own = self._recognizer()
        if not (isinstance(own, Interpreter) and own.can_interpret):
            own = self._load(stock_model())
        assert isinstance(own, Interpreter)
        return SpeechTranslator(own)

    @cached_property
    def text_model(self) -> TextModel | None:
        if not self._name or self._name.lower() == GOOGLE:
            return None
        return TextModel(self._name, self._threads, self._on_conversion)


def _refuse(name: str) -> Recognizer:
    raise UsageError("no model that translates to English could be loaded")
