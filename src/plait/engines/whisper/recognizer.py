"""Whisper as a code-switching recognizer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from plait.audio import SAMPLE_RATE, Samples
from plait.engines import Batch, Capabilities, Hints, Hypothesis, Recognition, Speech
from plait.engines.nbest import concatenated
from plait.engines.whisper.adapter import Adapter, AdapterCard, is_adapter
from plait.engines.whisper.decoding import DecodedSpan, decode_all
from plait.engines.whisper.forced import align_words
from plait.engines.whisper.model import Request, WhisperModel
from plait.engines.whisper.names import SHORT_NAMES, stock_model, translates
from plait.engines.whisper.posteriors import SCORE_RATE, frame_scores
from plait.engines.whisper.processors.keywords import MAX_KEYWORDS
from plait.engines.whisper.processors.suppression import Suppression
from plait.engines.whisper.prompts import MAX_CONTEXT, token_budget
from plait.engines.whisper.relatives import unsupported_relative
from plait.engines.whisper.utterances import EncodedSpan, utterances_of, whole_utterance
from plait.engines.word_times import MIN_SKIP, within_speech
from plait.errors import LanguageError, ModelError, TranslationError, UsageError
from plait.text.languages import LINGUA_FRANCA, find_language, language_name
from plait.text.scripts import foreign_characters
from plait.types.transcript import Notice, NoticeKind, Word

_MAX_LANGUAGE_ID_WIDTH = 768  # a wider model cannot say where in the speech a language is
_MAX_TRANSLATED = 27  # seconds
# The encoder's cost for each second grows with its window, and long spans get skipped more.
# Shorter chunks would be about a tenth quicker, but switches are detected less well in them.
_MAX_SECONDS = 20.0


@dataclass(frozen=True)
class WhisperRecognizer:
    model: WhisperModel
    language_id: WhisperModel  # finds the switches; the model itself, unless that is a large one
    translation_model: WhisperModel | None = None  # one of those, if it was trained to translate
    adapter: Adapter | None = None
    disabled: frozenset[str] = frozenset()  # logit processors, for measuring what each is worth

    @classmethod
    def load(
        cls, name: str, device: str, threads: int, on_progress: Callable[[float], None]
    ) -> "WhisperRecognizer":
        folder, adapter = Path(name).expanduser(), None
        if name not in SHORT_NAMES and is_adapter(folder):
            card = AdapterCard.load(folder)
            model = card.base_model.load(folder, device, threads, on_progress)
            name, adapter = card.base_model.name, Adapter.load(folder, card, model)
        else:
            model = WhisperModel.load(name, device, threads, on_progress)
        if model.size.width <= _MAX_LANGUAGE_ID_WIDTH:
            return cls(model, model, model if translates(name) else None, adapter)
        try:
            small = WhisperModel.load(stock_model(), model.device, threads, on_progress)
        except ModelError as error:
            raise ModelError(
                f"{name} needs whisper-small to find the switches (PLAIT_LISTENER can name "
                f"a folder that holds it): {error}"
            ) from error
        return cls(model, small, model if translates(name) else small, adapter)

    @property
    def languages(self) -> tuple[str, ...]:
        return (self.adapter.model if self.adapter else self.model).languages

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(
            "whisper",
            self.languages,
            _MAX_SECONDS,
            batch_size=24,
            frame_rate=SCORE_RATE,
            check=self.check,
            align=self.align,
            translate=self.translate if self.translation_model else None,
        )

    def check(self, hints: Hints) -> None:
        for code in hints.languages:
            if code not in self.languages:
                raise LanguageError(
                    f"this Whisper model does not know {language_name(code)} ({code}), "
                    "and would write nonsense for it"
                )
        if len(hints.keywords) > MAX_KEYWORDS:
            raise UsageError(
                f"too many keywords: {len(hints.keywords):,}; give {MAX_KEYWORDS:,} at most"
            )
        for keyword in hints.keywords if hints.languages else ():
            if foreign_characters(hints.languages).search(keyword):
                raise UsageError(
                    f"the keyword {keyword!r} cannot be written in {', '.join(hints.languages)}; "
                    "add its language to the languages"
                )

    def recognize(self, batch: Batch) -> list[Recognition]:
        chunks = [self._utterances(speech, hints) for speech, hints in batch]
        results = iter(decode_all([*chain(*chunks)], self.disabled))
        recognitions = []
        for (speech, hints), chunk in zip(batch, chunks, strict=True):
            decoded = [(utterance, next(results)) for utterance in chunk]
            parts = [part for pair in decoded for part in self._parts(*pair)]
            parts += self._relative_notices(decoded, hints)
            posteriors = [(u.offset, u.all_posteriors.over(self.languages)) for u in chunk]
            scores = frame_scores(posteriors, len(self.languages), speech.duration)
            recognitions.append(replace(_joined(speech, parts, hints.n_best), frame_scores=scores))
        return recognitions

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        if self.adapter and self.adapter.is_for(word.language for word in words):
            return align_words(self.adapter.model, speech, words)
        return align_words(self.model, speech, words)

    def translate(self, samples: Samples, language: str, prompt: str = "") -> str:
        model, seconds = self.translation_model, len(samples) / SAMPLE_RATE
        if model is None or not {language, find_language(language).family} & set(model.languages):
            raise TranslationError(f"Whisper cannot translate {language_name(language)}")
        if seconds > _MAX_TRANSLATED:
            raise TranslationError(f"Whisper cannot translate {seconds:.0f} s as one sentence")
        source = language if language in model.languages else find_language(language).family
        vocabulary = model.vocabulary
        start = vocabulary.prompt(source, vocabulary.ending(prompt, MAX_CONTEXT), "translate")
        english = Suppression(vocabulary.writable(("en",)), vocabulary.end)
        request = Request(model.encode(samples), start, [english], token_budget("en", seconds))
        [[best, *_]] = model.search([request])
        text = foreign_characters(("en",)).sub("", vocabulary.text(best.tokens))
        if not (text.strip() and best.has_ended):  # else it has looped
            raise TranslationError("Whisper found no translation")
        return text

    def _utterances(self, speech: Speech, hints: Hints) -> list[EncodedSpan]:
        """A language that Whisper was not pretrained on is expected, unless others are declared."""
        model, adapter, added = self.model, self.adapter, self.model.vocabulary.added_languages
        trained_for = adapter.languages if adapter else added and (*added, LINGUA_FRANCA)
        languages = hints.languages or trained_for
        if new := [code for code in languages if code in added or code not in model.languages]:
            model = adapter.model if adapter else model
            languages = tuple(dict.fromkeys([*new, *languages]))
            whole = whole_utterance(model, self.language_id, speech, hints, languages)
            return [replace(whole, tagger=adapter.tagger if adapter else None)]
        if not adapter:
            return utterances_of(model, self.language_id, speech, hints)
        mixed = adapter.languages if adapter.is_for(hints.languages or hints.heard) else ()
        return adapter.applied(utterances_of(model, self.language_id, speech, hints, mixed), hints)

    def _parts(
        self, utterance: EncodedSpan, decoded: DecodedSpan
    ) -> Iterator[tuple[float, Recognition]]:
        """An utterance's words, and those of its rest if they did not fit in one context."""
        yield utterance.offset, decoded.recognition
        end = max((word.end for word in decoded.recognition.words), default=0.0)
        rest = utterance.speech.between(end, utterance.speech.duration)
        if decoded.is_cut_off and min(end, rest.spoken_seconds(0, rest.duration)) >= MIN_SKIP:
            yield utterance.offset + end, self.recognize([(rest, utterance.hints)])[0]

    def _relative_notices(
        self, decoded: Sequence[tuple[EncodedSpan, DecodedSpan]], hints: Hints
    ) -> Iterator[tuple[float, Recognition]]:
        """This takes two more searches, so it ends once the language itself has been detected."""
        if hints.is_partial:
            return
        written = {code for _, result in decoded for code in result.recognition.languages}
        for code in sorted(written - {*hints.languages, *hints.heard}):
            utterances = [u for u, result in decoded if code in result.recognition.languages]
            stretches = [utterance.speech for utterance in utterances]
            if relative := unsupported_relative(self.language_id, stretches, code):
                name = f"{language_name(relative)} ({relative})"
                message = f"sounds like {name}, which this model rewrites as {language_name(code)}"
                for u in utterances:
                    notice = Notice(0, u.speech.duration, message, NoticeKind.UNSUPPORTED_LANGUAGE)
                    yield u.offset, Recognition.of((), notices=(notice,))


def _joined(speech: Speech, parts: Sequence[tuple[float, Recognition]], size: int) -> Recognition:
    """Join the results for parts of some speech, each of which comes with its start."""
    lists = ([_delayed(hypothesis, at) for hypothesis in part.hypotheses] for at, part in parts)
    hypotheses = tuple(
        replace(hypothesis, words=tuple(within_speech(hypothesis.words, speech)))
        for hypothesis in concatenated(lists, size)
    )
    notices = [replace(n, start=n.start + at, end=n.end + at) for at, p in parts for n in p.notices]
    notices.sort(key=lambda notice: notice.start)
    languages = dict.fromkeys(code for _, part in parts for code in part.languages)
    return Recognition(hypotheses, tuple(languages), tuple(notices))


def _delayed(hypothesis: Hypothesis, seconds: float) -> Hypothesis:
    words = (replace(w, start=w.start + seconds, end=w.end + seconds) for w in hypothesis.words)
    return replace(hypothesis, words=tuple(words))
