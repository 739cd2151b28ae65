"""Decode each span in its own language, notice a decode that went wrong, and repair it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plait.engines import Hints, Recognition, Speech
from plait.engines.whisper.batching import Task, together
from plait.engines.whisper.labels import label, mismatched_seconds
from plait.engines.whisper.listening import (
    Evidence,
    identify,
    language_spans,
    languages_present,
    listen,
)
from plait.engines.whisper.model import FRAME_RATE, Encoding, Prompt, Request, WhisperModel
from plait.engines.whisper.prompts import prompts, token_budget
from plait.engines.whisper.rescoring import choose
from plait.engines.whisper.timing import key, timed_words, without_loops
from plait.engines.whisper.vocabulary import is_spelled_by_bytes
from plait.engines.word_times import skipped_stretches
from plait.switching import Span
from plait.text.languages import find_language, language_name
from plait.text.tagger import tag_words
from plait.transcript import Notice, NoticeKind, Word

logger = logging.getLogger(__name__)

# Doubt is counted in seconds of speech that the text does not account for.
_TOLERATED_DOUBT = 0.8
_TOLERATED_SHARE = 0.3
_DOUBT_MARGIN = 0.3
_RECITED_CONFIDENCE = 0.005
_MADE_UP_CONFIDENCE = 0.1
_MIN_CONFIDENCE_IN_NOISE = 0.4
_MIN_RECOVERED_CONFIDENCE = 0.45
_NO_SPEECH = 0.6
_SURE = math.log(0.97)  # that speech in the embedded language holds no other
_MOSTLY = 0.6  # of the speech, that sounds like the embedded language
_TRANSLATION_MARGIN = 0.4  # nats a token; a translation into it can be fluent too
_MAX_DEPTH = 2
_MIN_HALF = 2.0  # seconds
_SILENCE_AFTER_BYTES = 7.0  # seconds; with less, English amid such a language gets transliterated
_MIN_HEARD = 1.5  # seconds; a guess from less should not sway the rest of the recording


@dataclass(frozen=True)
class _Reading:
    words: list[Word]
    mismatch: float  # seconds that sound like one language and were written in another
    doubt: float  # that, and the speech that was skipped or given made-up words
    score: float = -math.inf  # the mean log probability of its tokens, if it ended as it should


@dataclass(frozen=True)
class Models:
    writer: WhisperModel
    listener: WhisperModel  # finds the switches; the writer itself, unless that is a large one

    @property
    def padding(self) -> float:
        """Seconds of real padding that the writer sees. A large one keeps a summary there."""
        return 1.0 if self.listener is self.writer else 3.0


class Decoder:
    """One look at some speech: its language spans, and the decodes that are made of them."""

    def __init__(self, models: Models, speech: Speech, hints: Hints, depth: int = 0) -> None:
        self._models = models
        self._model = models.writer
        self._speech = speech
        self._hints = hints
        self._depth = depth  # how many looks at longer stretches led to this one
        is_own = models.listener is models.writer
        heard = self._encoding if is_own else models.listener.encode(speech.samples)
        evidence = listen(models.listener, heard, speech, hints).over(self._model.languages)
        self._settle(evidence)
        if not is_own and len(self._spans) == 1:
            # The writer cannot say where a language is, but it is better at naming one.
            self._settle(replace(evidence, phrases=(evidence.phrases + self._opinion) / 2))

    def _settle(self, evidence: Evidence) -> None:
        # A closer look stays among the languages that the first one found.
        declared = self._hints.languages
        self._present = declared if self._depth else languages_present(evidence, self._hints)
        self._spans = language_spans(evidence.among(self._present), self._speech)
        self._evidence = evidence.among(declared or self._present)

    @cached_property
    def _encoding(self) -> Encoding:
        return self._model.encode(self._speech.samples, is_draft=self._hints.is_draft)

    @cached_property
    def _opinion(self) -> NDArray[np.float64]:
        """The writer's log probability of each of its languages, for all the speech at once."""
        seconds = len(self._encoding) / FRAME_RATE
        return identify(self._model, self._encoding, [0], seconds, 0, self._hints)

    def recognize(self) -> Task[Recognition]:
        parts = yield from together([self._recognize(span) for span in self._spans])
        words = [word for part in parts for word in part.words]
        heard = tuple(
            span.language
            for span in self._spans
            if self._speech.spoken_seconds(span.start, span.end) >= _MIN_HEARD
            and any(word.language == span.language for word in words)
        )
        return Recognition(tuple(words), heard, tuple(n for part in parts for n in part.notices))

    def _recognize(self, span: Span) -> Task[Recognition]:
        if span.language in self._evidence.languages:
            return Recognition(tuple((yield from self._decode(span))))
        attempt, is_left_out = yield from self._attempt_foreign(span)
        outcome = "left out" if is_left_out else "the text may be wrong or translated"
        name = language_name(span.language)
        message = f"sounds like {name} ({span.language}), which was not asked for; {outcome}"
        notice = Notice(span.start, span.end, message, NoticeKind.UNDECLARED_LANGUAGE)
        return Recognition(() if is_left_out else tuple(attempt), notices=(notice,))

    def _attempt_foreign(self, span: Span) -> Task[tuple[list[Word], bool]]:
        """Read speech in an undeclared language, and say whether the text is in that language.

        Sound alone is no ground for leaving words out: a strong accent sounds foreign too.
        """
        nearest = next(iter(self._evidence.shares(span.start, span.end)))
        declared = replace(span, language=nearest)
        words = (yield from self._read(declared, self._prompts(declared)[0])).words
        if find_language(nearest).family == find_language(span.language).family:
            return words, False
        tags = tag_words([word.text for word in words], self._present)
        return words, sum(tag.language == span.language for tag in tags) >= len(tags) / 2

    def _decode(self, span: Span) -> Task[list[Word]]:
        """Read until the words account for the sound, then fill in what is still skipped."""
        if self._hints.is_draft:
            return (yield from self._read(span, self._prompts(span)[0])).words
        is_shared = len(self._spans) > 1 and self._depth < _MAX_DEPTH
        if is_shared and not self._depth:
            return (yield from self._alone(span.start, span.end)).words
        spoken = self._speech.spoken_seconds(span.start, span.end)
        tolerated = max(_TOLERATED_DOUBT, _TOLERATED_SHARE * spoken)
        span, best = yield from self._read_likeliest(span)
        others = self._prompts(span)[1:]
        if is_shared and best.doubt > tolerated:
            alone = yield from self._alone(span.start, span.end)
            if alone.doubt < best.doubt:
                return alone.words
            others = []
        for prompt in others:
            if best.doubt > tolerated:
                best = _better(best, (yield from self._read(span, prompt)))
        if best.mismatch > max(tolerated, spoken / 2):
            # Translated whatever the prompt: leave it no other script to write in.
            strict = Prompt(span.language, (span.language,))
            best = _better(best, (yield from self._read(span, strict)))
        return (yield from self._fill(span, best.words)) if self._depth < _MAX_DEPTH else best.words

    def _read_likeliest(self, span: Span) -> Task[tuple[Span, _Reading]]:
        """Where sound alone cannot name the matrix language, the more probable text decides.

        A sentence that is half English sounds English, and under that token it is translated.
        English with an accent sounds like the other language, and under its token is misspelled.
        """
        if not (rivals := self._rivals(span)):
            return span, (yield from self._read(span, self._prompts(span)[0]))
        other = replace(span, language=rivals[0])
        first, second = yield from together(
            [self._read(s, self._prompts(s)[0]) for s in (span, other)]
        )
        if not first.words:  # it is noise, and a second try would only be a second chance to err
            return span, first
        if second.score == -math.inf:  # an example can set off a loop
            second = yield from self._read(other, self._prompts(other)[-1])
        margin = _TRANSLATION_MARGIN if find_language(span.language).embeds(other.language) else 0
        return (other, second) if second.score - margin > first.score else (span, first)

    def _rivals(self, span: Span) -> list[str]:
        """The other languages that it may be in. One span of several is judged later, alone."""
        if len(self._spans) > 1:
            return []
        shares, language = self._evidence.shares(span.start, span.end), find_language(span.language)
        matrices = [code for code in shares if find_language(code).embeds(span.language)]
        if matrices and self._opinion[0, self._model.languages.index(span.language)] < _SURE:
            return matrices
        return [code for code in shares if language.embeds(code) and shares[code] > _MOSTLY]

    def _prompts(self, span: Span) -> list[Prompt]:
        return prompts(span.language, self._evidence.shares(span.start, span.end), self._hints)

    def _read(self, span: Span, prompt: Prompt) -> Task[_Reading]:
        # What follows the last span is real padding, which helps the decoder to stop.
        padding = self._models.padding if span.end >= self._speech.duration else 0.0
        is_draft, seconds = self._hints.is_draft, span.end - span.start
        silence = _SILENCE_AFTER_BYTES if is_spelled_by_bytes(prompt.language) else 0.0
        excerpt = self._model.excerpt(
            self._encoding, span.start, span.end + padding, is_draft=is_draft, least_silence=silence
        )
        budget = token_budget(prompt.language, seconds, is_draft=is_draft)
        [decodes] = yield [Request(excerpt, prompt, budget, is_draft)]
        decode = choose(decodes, prompt, self._model.vocabulary, self._hints.rescorer)
        written: list[Word] = []
        if decode.tokens:
            aligned = self._model.align(excerpt, prompt, decode.tokens, seconds)
            text, sources = self._model.vocabulary.decode(decode.tokens)
            written = _later(timed_words(text, sources, aligned, prompt), span.start)
        words = without_loops(written, is_cut_off=decode.is_cut_off)
        if _is_noise(written, decode.no_speech):
            words = []
        reading = self._judge(span.start, span.end, label(words, span.language, self._evidence))
        if words and len(words) == len(written):
            reading = replace(reading, score=decode.log_probability / len(decode.tokens))
        logger.debug("%s %s %s %s", self._depth, span, prompt, reading)
        return reading

    def _alone(self, start: float, end: float) -> Task[_Reading]:
        """Start afresh on one stretch. In a shared pass, one language colours the other."""
        speech = self._speech.between(start, end)
        if not speech.regions:
            return self._judge(start, end, [])
        hints = replace(self._hints, languages=self._evidence.languages)
        decoder = Decoder(self._models, speech, hints, self._depth + 1)
        found = yield from decoder.recognize()
        reading = decoder._judge(0, speech.duration, list(found.words))
        return replace(reading, words=_later(reading.words, start))

    def _judge(self, start: float, end: float, words: list[Word]) -> _Reading:
        # Confidence is measured without the prompt, so a rare keyword that is right has little.
        keywords = "".join(self._hints.keywords).casefold().replace(" ", "")
        unexplained = skipped_stretches(words, self._speech, start, end) + [
            (word.start, word.end)
            for word in words
            if word.confidence < _MADE_UP_CONFIDENCE and key(word) not in keywords
        ]
        mismatch = mismatched_seconds(words, self._evidence, start, end)
        doubt = mismatch + sum(self._speech.spoken_seconds(*stretch) for stretch in unexplained)
        return _Reading(words, mismatch, doubt)

    def _fill(self, span: Span, words: list[Word]) -> Task[list[Word]]:
        """Decode each skipped stretch alone, where there is nothing else to skip to."""
        for start, end in skipped_stretches(words, self._speech, span.start, span.end):
            before = [word for word in words if word.end <= start]
            after = [word for word in words[len(before) :] if word.start >= end]
            found: list[Word] = []
            for stretch in [(start, end)] if before or after else self._halves(start, end):
                reading = yield from self._alone(*stretch)
                if _is_believable(reading, self._speech.spoken_seconds(*stretch)):
                    found += reading.words
            # The edges of the stretch are rough, and may hold a little of the words beside it.
            if found and before and key(found[0]) == key(before[-1]):
                found = found[1:]
            if found and after and key(found[-1]) == key(after[0]):
                found = found[:-1]
            if len(before) + len(found) + len(after) > len(words):
                words = [*before, *found, *after]
        return words

    def _halves(self, start: float, end: float) -> list[tuple[float, float]]:
        """Cut near the middle, at a pause if there is one. A short span is not worth cutting."""
        middle, half = (start + end) / 2, (end - start) / 2
        if half < _MIN_HALF:
            return []
        pauses = [last + 0.05 for _, last in self._speech.regions if abs(last - middle) < half / 2]
        cut = min(pauses, key=lambda time: abs(time - middle), default=middle)
        return [(start, cut), (cut, end)]


def _later(words: Sequence[Word], seconds: float) -> list[Word]:
    return [replace(word, start=word.start + seconds, end=word.end + seconds) for word in words]


def _better(best: _Reading, other: _Reading) -> _Reading:
    return other if other.doubt < best.doubt - _DOUBT_MARGIN else best


def _is_noise(words: Sequence[Word], no_speech: float) -> bool:
    """Given noise, Whisper writes stock phrases or recites its prompt, and believes neither."""
    least = _MIN_CONFIDENCE_IN_NOISE if no_speech > _NO_SPEECH else _RECITED_CONFIDENCE
    return bool(words) and bool(np.mean([word.confidence for word in words]) < least)


def _is_believable(reading: _Reading, seconds: float) -> bool:
    """Given a laugh or a breath that it was right to skip, Whisper makes words up."""
    if not reading.words or reading.mismatch > seconds / 2:
        return False
    return bool(np.mean([word.confidence for word in reading.words]) >= _MIN_RECOVERED_CONFIDENCE)
