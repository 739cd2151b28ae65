"""Whisper as a code-switching recognizer."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

from plait.engines import Hints, Recognition, Speech
from plait.engines.whisper.decoder import Decoder, Models
from plait.engines.whisper.model import WhisperModel
from plait.engines.whisper.prompts import keyword_text
from plait.engines.whisper.timing import within_speech
from plait.errors import LanguageError, ModelError, UsageError
from plait.text.languages import language_name
from plait.text.scripts import foreign_characters

_MAX_KEYWORD_TOKENS = 160
_MAX_LISTENER_WIDTH = 768  # small's


@dataclass(frozen=True)
class WhisperRecognizer:
    models: Models
    engine = "whisper"
    # The encoder's cost for each second grows with its window, and long spans get skipped more.
    max_seconds = 20.0

    @classmethod
    def load(
        cls, name: str, device: str, threads: int, on_progress: Callable[[float], None]
    ) -> "WhisperRecognizer":
        writer = WhisperModel.load(name, device, threads, on_progress)
        if writer.width <= _MAX_LISTENER_WIDTH:
            return cls(Models(writer, writer))
        try:
            listener = os.environ.get("PLAIT_LISTENER", "small")
            return cls(
                Models(writer, WhisperModel.load(listener, writer.device, threads, on_progress))
            )
        except ModelError as error:
            raise ModelError(
                f"{name} needs whisper-small to find the switches (PLAIT_LISTENER can name "
                f"a folder that holds it): {error}"
            ) from error

    def check(self, hints: Hints) -> None:
        for code in hints.languages:
            if code not in self.models.writer.languages:
                raise LanguageError(
                    f"this Whisper model does not know {language_name(code)} ({code}), "
                    "and would write nonsense for it"
                )
        for keyword in hints.keywords if hints.languages else ():
            if foreign_characters(hints.languages).search(keyword):
                raise UsageError(
                    f"the keyword {keyword!r} cannot be written in {', '.join(hints.languages)}; "
                    "add its language to the languages"
                )
        tokens = len(self.models.writer.vocabulary.encode(keyword_text(hints.keywords)))
        if tokens > _MAX_KEYWORD_TOKENS:
            raise UsageError(
                f"too many keywords: they take {tokens} tokens, "
                f"and Whisper has room for {_MAX_KEYWORD_TOKENS} (about 50 names)"
            )

    def recognize(self, speech: Speech, hints: Hints) -> Recognition:
        found = Decoder(self.models, speech, hints).recognize()
        return replace(found, words=tuple(within_speech(found.words, speech)))
