"""Choose the translator for a language."""

import logging
from collections.abc import Callable
from functools import cached_property, lru_cache

import langcodes

from plait.engines import Recognizer
from plait.engines.whisper.names import stock_model
from plait.errors import ModelError, UsageError
from plait.pipeline.loading import converting
from plait.text.chinese import ChineseScript
from plait.text.languages import language_name
from plait.translation import Translator, google
from plait.translation.model import ModelTranslator, TextModel
from plait.translation.speech import SpeechTranslator
from plait.translation.tags import code_of, han_script, language_tag, region_of
from plait.types.progress import OnProgress, ignore_progress

logger = logging.getLogger(__name__)

GOOGLE = "google"


def choose(name: str | None, target: str) -> str | None:
    """The name of the translator for a target, or None for Whisper."""
    if name:
        return GOOGLE if name.lower() == GOOGLE else name
    if code_of(target) == "en":
        return None
    if not google.api_key():
        raise UsageError(
            f"translating to {language_name(code_of(target))} needs a model (--translator NAME), "
            f"or a key for Google Cloud Translation in {google.KEY_VARIABLE}"
        )
    return GOOGLE


def announce_google(warn: Callable[[str], None] = logger.warning) -> None:
    warn("The text is sent to Google Cloud Translation.")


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
        on_progress: OnProgress = ignore_progress,
    ) -> None:
        self._name = name
        self._recognizer = recognizer
        self._load = load
        self._threads = threads
        self._on_progress = on_progress
        self._warn_once = lru_cache(logger.warning)

    def to(self, language: str, chinese: ChineseScript = ChineseScript.SIMPLIFIED) -> Translator:
        """`chinese` is the transcript's script, and the target's unless `language` gives one."""
        target = language_tag(language, chinese)
        translator = self._translator(target, chinese)
        if region_of(target) and "-" not in translator.target and not han_script(target):
            self._warn_once(
                f"the translator has no {langcodes.get(target).display_name()}, "
                f"and writes its usual {language_name(translator.target)}"
            )
        return translator

    def load_all(self) -> None:
        """After this, no call downloads or opens a model."""
        try:
            _ = self.english
        except ModelError as error:
            logger.warning("cannot translate to English: %s", error)
            self._load = _refuse
        if not self.text_model and (self._name or google.api_key()):
            self._google("en", ChineseScript.SIMPLIFIED)  # which checks the key

    def uses_google(self, target: str) -> bool:
        return choose(self._name, target) == GOOGLE

    def _translator(self, target: str, chinese: ChineseScript) -> Translator:
        if self.uses_google(target):
            return self._google(target, chinese)
        model = self.text_model
        if not model or (code_of(target) == "en" and model.is_unlisted(target)):
            return self.english
        translator = ModelTranslator(model, model.variant(target), lambda: self.english, chinese)
        if model.is_unlisted(target):
            self._warn_once(
                f"{model.name} lists only {', '.join(map(language_name, model.listed))}; "
                "unless it was fine-tuned for your language, it will write one of those"
            )
        return translator

    def _google(self, target: str, chinese: ChineseScript) -> Translator:
        translator = google.GoogleTranslator(target, chinese)
        announce_google(self._warn_once)
        return translator

    @cached_property
    def english(self) -> SpeechTranslator:
        translate = self._recognizer().capabilities.translate
        translate = translate or self._load(stock_model()).capabilities.translate
        assert translate
        return SpeechTranslator(translate)

    @cached_property
    def text_model(self) -> TextModel | None:
        if not self._name or self._name.lower() == GOOGLE:
            return None
        with converting(self._name, self._on_progress) as on_conversion:
            return TextModel(self._name, self._threads, on_conversion)


def _refuse(name: str) -> Recognizer:
    raise UsageError("no model that translates to English could be loaded")
