"""Whisper as a code-switching recognizer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from plait.audio import SAMPLE_RATE, Samples
from plait.engines import Hints, Recognition, Speech
from plait.engines.whisper.batching import Task, run, together
from plait.engines.whisper.decoder import Decoder, Models
from plait.engines.whisper.forced import align_words
from plait.engines.whisper.model import MAX_SMALL_WIDTH, Prompt, Request, WhisperModel
from plait.engines.whisper.names import stock_model, translates
from plait.engines.whisper.prompts import keyword_text, token_budget
from plait.engines.word_times import within_speech
from plait.errors import LanguageError, ModelError, TranslationError, UsageError
from plait.text.languages import find_language, language_name
from plait.text.scripts import foreign_characters
from plait.transcript import Word

_MAX_KEYWORD_TOKENS = 160  # a prompt gets what the keywords leave of these
_MAX_INTERPRETED = 27  # seconds; with its padding, a full window


@dataclass(frozen=True)
class WhisperRecognizer:
    models: Models
    interpreter: WhisperModel | None = None  # one of those, if it was trained to translate
    engine = "whisper"
    # The encoder's cost for each second grows with its window, and long spans get skipped more.
    # Shorter chunks would be about a tenth quicker, but switches are heard less well in them.
    max_seconds = 20.0
    batch_size = 24

    @classmethod
    def load(
        cls, name: str, device: str, threads: int, on_progress: Callable[[float], None]
    ) -> "WhisperRecognizer":
        writer = WhisperModel.load(name, device, threads, on_progress)
        if writer.width <= MAX_SMALL_WIDTH:
            return cls(Models(writer, writer), writer if translates(name) else None)
        try:
            listener = WhisperModel.load(stock_model(), writer.device, threads, on_progress)
        except ModelError as error:
            raise ModelError(
                f"{name} needs whisper-small to find the switches (PLAIT_LISTENER can name "
                f"a folder that holds it): {error}"
            ) from error
        return cls(Models(writer, listener), writer if translates(name) else listener)

    @property
    def languages(self) -> tuple[str, ...]:
        return self.models.writer.languages

    def check(self, hints: Hints) -> None:
        for code in hints.languages:
            if code not in self.languages:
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
        if (tokens := self._keyword_tokens(hints)) > _MAX_KEYWORD_TOKENS:
            raise UsageError(
                f"too many keywords: they take {tokens} tokens, "
                f"and Whisper has room for {_MAX_KEYWORD_TOKENS} (about 50 names)"
            )

    def recognize(self, speech: Speech, hints: Hints) -> Recognition:
        return self.recognize_all([(speech, hints)])[0]

    def recognize_all(self, batch: Sequence[tuple[Speech, Hints]]) -> list[Recognition]:
        return run(together([self._recognition(*own) for own in batch]), self.models.writer)

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        return align_words(self.models.writer, speech, words)

    @property
    def can_interpret(self) -> bool:
        return self.interpreter is not None

    def interpret(self, samples: Samples, language: str, prompt: str = "") -> str:
        model, seconds = self.interpreter, len(samples) / SAMPLE_RATE
        if model is None or not {language, find_language(language).family} & set(model.languages):
            raise TranslationError(f"Whisper cannot translate {language_name(language)}")
        if seconds > _MAX_INTERPRETED:
            raise TranslationError(f"Whisper cannot translate {seconds:.0f} s as one sentence")
        source = language if language in model.languages else find_language(language).family
        context = model.vocabulary.ending(prompt, _MAX_KEYWORD_TOKENS)
        encoding = model.excerpt(model.encode(samples), 0, seconds + 1)
        asked = Prompt(source, ("en",), context, "translate")
        for decode in model.decode([Request(encoding, asked, token_budget("en", seconds))])[0]:
            text = foreign_characters(("en",)).sub("", model.vocabulary.decode(decode.tokens)[0])
            if text.strip() and not decode.is_cut_off:  # else it has looped
                return text
        raise TranslationError("Whisper found no translation")

    def _recognition(self, speech: Speech, hints: Hints) -> Task[Recognition]:
        if hints.prompt:
            room = _MAX_KEYWORD_TOKENS - self._keyword_tokens(hints)
            hints = replace(hints, prompt=self.models.writer.vocabulary.ending(hints.prompt, room))
        found = yield from Decoder(self.models, speech, hints).recognize()
        return replace(found, words=tuple(within_speech(found.words, speech)))

    def _keyword_tokens(self, hints: Hints) -> int:
        return len(self.models.writer.vocabulary.encode(keyword_text(hints.keywords)))
