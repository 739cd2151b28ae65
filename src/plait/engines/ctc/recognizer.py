"""A CTC model as a recognizer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.corpus.manifest import Utterance
from plait.engines import Batch, Capabilities, Hints, Recognition, Speech
from plait.engines.ctc.acoustic import FRAME, FRAME_RATE, AcousticModel, Frames, Scores
from plait.engines.ctc.alignment import NO_LABEL, align
from plait.engines.ctc.alphabet import transcription
from plait.engines.ctc.folder import DETECTOR, ENGINE, LANGUAGE_MODEL, TAGGER, Card
from plait.engines.ctc.search import Search, greedy
from plait.engines.ctc.targets import Labels, targets
from plait.engines.labelling import check_languages, displayed, labelled
from plait.errors import UsageError
from plait.lm import LanguageModel, store
from plait.switching.detectors import Detector, Viterbi, frame_labels, load_detector
from plait.text.crf import TrainedTagger
from plait.text.languages import LINGUA_FRANCA, UNDETERMINED
from plait.text.scripts import foreign_characters, languages_by_script
from plait.text.tagger import SpellingTagger
from plait.text.words import is_attached, word_bounds
from plait.types.transcript import Word

# Seconds.
_MIN_LENGTH = 0.02
_MAX_SECONDS = 15.0
# The speech detector can be a word late, and unlike Whisper, CTC makes nothing up in a pause.
_LEAD = 1.25


class CtcRecognizer:
    language_rate: float = FRAME_RATE

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self.card = card = Card.load(folder)
        self.acoustic = AcousticModel(folder, card, threads)
        self.alphabet = self.acoustic.alphabet
        self.languages = card.languages or languages_by_script(card.characters) or (LINGUA_FRANCA,)
        self.capabilities = Capabilities(
            ENGINE,
            self.languages,
            _MAX_SECONDS,
            lead_seconds=_LEAD,
            options=frozenset({"keywords", "lm", "verbatim"}),
            check=self.check,
            align=self.align,
            language_id=self if len(card.languages) > 1 else None,
        )
        self.tagger = TrainedTagger.load(folder / TAGGER) if card.has_tagger else None
        self.lm = store.load(folder / LANGUAGE_MODEL) if card.has_lm else None
        has_detector = (folder / DETECTOR).exists()
        self.detector: Detector = load_detector(folder / DETECTOR) if has_detector else Viterbi()
        self._search = lru_cache(maxsize=2)(self._new_search)
        if self.lm:
            self._search(self.lm)  # now, and not while someone waits for their first words

    def check(self, hints: Hints) -> None:
        # A published model does not say what it knows, so its letters have to.
        letters = self.card.characters * (not self.card.languages)
        has_letters = {
            c for c in hints.languages if foreign_characters((c,)).sub("", letters).strip(" '")
        }
        check_languages([c for c in hints.languages if c not in has_letters], self.languages)
        if hints.keywords and not (self.lm or hints.rescorer):
            raise UsageError(
                "with this model, keywords need a language model to search with (--lm)"
            )
        for keyword in hints.keywords:
            if not self.alphabet.can_write(transcription(keyword, self.card.tokenizer)):
                raise UsageError(f"the keyword {keyword!r} has letters that this model lacks")

    def recognize(self, batch: Batch) -> list[Recognition]:
        return [self._recognize(speech, hints) for speech, hints in batch]

    def _recognize(self, speech: Speech, hints: Hints) -> Recognition:
        frames = self.acoustic(speech.samples)
        words = self.words(frames, self.decode(frames, hints), hints.languages, speech.duration)
        return Recognition.of(displayed(words, hints.keywords, self.card.tokenizer))

    def decode(self, frames: Frames, hints: Hints) -> str:
        model, weights = self.lm, self.card.weights
        if given := hints.rescorer:
            model = given.model
            weights = weights.model_copy(update={"lm": given.weight_or(weights.lm or 0.5)})
        if hints.is_partial or not model:
            return greedy(frames, self.alphabet)
        return self._search(model).best(frames, weights, hints.keywords)

    def words(
        self, frames: Frames, text: str, languages: tuple[str, ...], duration: float
    ) -> list[Word]:
        """Time a text that the model can write, and give each word its language."""
        bounds = word_bounds(text)
        words = self._timed(frames, text, bounds, duration)
        heard = self._heard(frames, words) if self.card.languages else []
        return labelled(words, heard, languages or self.languages, self.tagger)

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        frames = self.acoustic(speech.samples)
        # A word with no letter that the model has, such as a number, gets a space's moment.
        texts = (transcription(word.text, self.card.tokenizer) for word in words)
        spelled = ["".join(filter(self.alphabet.can_write, text)) for text in texts]
        ends = np.cumsum([len(own) + 1 for own in spelled]).tolist()
        bounds = [(end - 1 - len(own), end - 1) for own, end in zip(spelled, ends, strict=True)]
        timed = self._timed(frames, " ".join(spelled), bounds, speech.duration)
        return [
            replace(word, start=own.start, end=own.end, confidence=own.confidence)
            for word, own in zip(words, timed, strict=True)
        ]

    def language_scores(self, samples: Samples) -> Scores:
        return self._frames(samples).languages

    def aligned_languages(self, samples: Samples, utterance: Utterance) -> Labels:
        tagger = self.tagger or SpellingTagger(self.languages)
        [target] = targets([utterance], self.languages, tagger, self.card.tokenizer)
        return target.frame_labels(self._frames(samples).units, self.alphabet, len(self.languages))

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
            word = Word(
                text[first:last], float(start), float(floor), UNDETERMINED, float(confidence)
            )
            words.append(replace(word, attached=is_attached(text, first)))
        return words

    def _heard(self, frames: Frames, words: Sequence[Word]) -> list[dict[str, float]]:
        labels, codes = frame_labels(self.detector, frames.languages), self.card.languages
        own = (labels[round(w.start * FRAME_RATE) : round(w.end * FRAME_RATE)] for w in words)
        counts = (np.bincount(each, minlength=len(codes) + 1)[:-1].tolist() for each in own)
        return [dict(zip(codes, each, strict=True)) for each in counts]

    def _frames(self, samples: Samples) -> Frames:
        """In even pieces that the network can take."""
        count = -(-len(samples) // round(_MAX_SECONDS * SAMPLE_RATE)) or 1
        size = -(-len(samples) // (count * FRAME)) or 1  # frames
        found = [self.acoustic(samples[n * size * FRAME :][: size * FRAME]) for n in range(count)]
        return Frames(
            np.concatenate([own.units[:size] for own in found]),
            np.concatenate([own.languages[:size] for own in found]),
        )
