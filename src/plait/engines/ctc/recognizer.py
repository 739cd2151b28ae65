"""A CTC model as a recognizer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from plait.engines import Hints, Recognition, Speech
from plait.engines.ctc.acoustic import FRAME_RATE, AcousticModel, Frames
from plait.engines.ctc.alignment import NO_LABEL, align
from plait.engines.ctc.alphabet import transcription
from plait.engines.ctc.folder import DETECTOR, ENGINE, LANGUAGE_MODEL, TAGGER, Card
from plait.engines.ctc.search import Search, greedy
from plait.errors import LanguageError, UsageError
from plait.lm import LanguageModel, store
from plait.switching.detectors import Detector, Viterbi, frame_labels, load_detector
from plait.text.crf import TrainedTagger
from plait.text.languages import LINGUA_FRANCA, UNDETERMINED, language_name
from plait.text.scripts import foreign_characters, languages_by_script
from plait.text.tagger import MIXED, SpellingTagger, Tagger, tag_with
from plait.text.words import word_bounds
from plait.transcript import Word

_HEARD_ODDS = 2.0  # nats, for a word that the detector gives wholly to one language
_MIN_LENGTH = 0.02  # seconds


class CtcRecognizer:
    engine = ENGINE
    max_seconds = 15.0
    # The speech detector can be a word late, and unlike Whisper, CTC makes nothing up in a pause.
    lead_seconds = 1.25

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self.card = card = Card.load(folder)
        self.acoustic = AcousticModel(folder, card, threads)
        self.alphabet = self.acoustic.alphabet
        self.languages = card.languages or languages_by_script(card.characters) or (LINGUA_FRANCA,)
        self.tagger = TrainedTagger.load(folder / TAGGER) if card.has_tagger else None
        self.lm = store.load(folder / LANGUAGE_MODEL) if card.has_lm else None
        has_detector = (folder / DETECTOR).exists()
        self.detector: Detector = load_detector(folder / DETECTOR) if has_detector else Viterbi()
        self._search = lru_cache(maxsize=2)(self._new_search)
        if self.lm:
            self._search(self.lm)  # now, and not while someone waits for their first words

    def check(self, hints: Hints) -> None:
        for code in hints.languages:
            # A published model does not say what it knows, so its letters have to.
            can_write = foreign_characters((code,)).sub("", self.card.characters).strip(" '")
            if code not in self.languages and (self.card.languages or not can_write):
                own = ", ".join(self.languages)
                raise LanguageError(f"this model is for {own}, not {language_name(code)} ({code})")
        if hints.keywords and not (self.lm or hints.rescorer):
            raise UsageError(
                "with this model, keywords need a language model to search with (--lm)"
            )
        for keyword in hints.keywords:
            if not self.alphabet.can_write(transcription(keyword)):
                raise UsageError(f"the keyword {keyword!r} has letters that this model lacks")

    def recognize(self, speech: Speech, hints: Hints) -> Recognition:
        frames = self.acoustic(speech.samples)
        words = self.words(frames, self.decode(frames, hints), hints.languages, speech.duration)
        spellings = {transcription(word): word for own in hints.keywords for word in own.split()}
        return Recognition(tuple(replace(w, text=spellings.get(w.text, w.text)) for w in words))

    def decode(self, frames: Frames, hints: Hints) -> str:
        model, weights = self.lm, self.card.weights
        if given := hints.rescorer:
            model = given.model
            weights = weights.model_copy(update={"lm": given.weight_or(weights.lm or 0.5)})
        if hints.is_draft or not model:
            return greedy(frames, self.alphabet)
        return self._search(model).best(frames, weights, hints.keywords)

    def words(
        self, frames: Frames, text: str, languages: tuple[str, ...], duration: float
    ) -> list[Word]:
        """Time a text that the model can write, and give each word its language."""
        bounds = word_bounds(text)
        words = self._timed(frames, text, bounds, duration)
        languages = languages or self.languages
        tagger: Tagger = SpellingTagger(languages)
        if self.tagger and set(self.tagger.languages) <= set(languages):
            tagger = self.tagger
        evidence = self._evidence(frames, words) if self.card.languages else ()
        tags = tag_with(tagger, [word.text for word in words], evidence) if words else []
        return [
            replace(word, language=tag.language, parts=tag.parts)
            for word, tag in zip(words, tags, strict=True)
        ]

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        frames = self.acoustic(speech.samples)
        # A word with no letter that the model has, such as a number, gets a space's moment.
        spelled = ["".join(filter(self.alphabet.can_write, transcription(w.text))) for w in words]
        ends = np.cumsum([len(own) + 1 for own in spelled]).tolist()
        bounds = [(end - 1 - len(own), end - 1) for own, end in zip(spelled, ends, strict=True)]
        timed = self._timed(frames, " ".join(spelled), bounds, speech.duration)
        return [
            replace(word, start=own.start, end=own.end, confidence=own.confidence)
            for word, own in zip(words, timed, strict=True)
        ]

    def _new_search(self, model: LanguageModel[Any]) -> Search:
        return Search(self.alphabet, self.card.languages, model, self.lm, self.tagger)

    def _timed(
        self, frames: Frames, text: str, bounds: list[tuple[int, int]], duration: float
    ) -> list[Word]:
        units = self.alphabet.encode(text)
        found = align(frames.units, units)
        owners = found.owners if found else np.full(len(frames.units), NO_LABEL)
        words, floor = [], 0.0
        for index, (first, last) in enumerate(bounds):
            own = np.flatnonzero((first <= owners) & (owners < last)) / FRAME_RATE
            ceiling = duration - _MIN_LENGTH * (len(bounds) - index - 1)
            start = max(floor, min(own[0] if len(own) else floor, ceiling - _MIN_LENGTH))
            floor = max(
                start + _MIN_LENGTH, min(own[-1] + 1 / FRAME_RATE if len(own) else 0, ceiling)
            )
            confidence = 0.0
            if found and len(own):
                confidence = np.exp(
                    frames.units[found.firsts[first:last], units[first:last]].mean()
                )
            words.append(
                Word(text[first:last], float(start), float(floor), UNDETERMINED, float(confidence))
            )
        return words

    def _evidence(self, frames: Frames, words: Sequence[Word]) -> list[dict[str, float]]:
        """Log odds from each language's share of a word's frames. An even split speaks for both."""
        labels, codes = frame_labels(self.detector, frames.languages), self.card.languages
        evidence = []
        for word in words:
            own = labels[round(word.start * FRAME_RATE) : round(word.end * FRAME_RATE)]
            counts = np.bincount(own, minlength=len(codes) + 1)[:-1]
            odds = (_HEARD_ODDS * counts / max(1, counts.sum())).tolist()
            evidence.append(dict(zip(codes, odds, strict=True)) | {MIXED: _mixed_odds(odds)})
        return evidence


def _mixed_odds(odds: list[float]) -> float:
    return min(_HEARD_ODDS, _HEARD_ODDS / 2 + 2 * (sum(odds) - max(odds)))
