"""A CTC model as a recognizer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from plait.audio import SAMPLE_RATE, Samples
from plait.engines import Batch, Capabilities, Hints, Hypothesis, Recognition, Speech
from plait.engines.ctc.acoustic import FRAME, FRAME_RATE, CtcAcousticModel, CtcFrames, Scores
from plait.engines.ctc.alignment import NO_LABEL, align
from plait.engines.ctc.alphabet import transcription
from plait.engines.ctc.folder import ENGINE, NETWORK, CtcCard
from plait.engines.ctc.search import Search, greedy
from plait.engines.ctc.targets import Labels, targets
from plait.engines.folder import read_detector, read_language_model, read_tagger
from plait.engines.labelling import check_languages, displayed, labelled
from plait.engines.loading import TRAINING_MODULES, WAV2VEC2
from plait.engines.nbest import NbestEntry, distinct
from plait.errors import UsageError, require_extra
from plait.lm import LanguageModel
from plait.models.cache import Converter, OnConversion, converted
from plait.models.layout import read_config, weight_files
from plait.models.mms import AdapterRecord, adapter_file, choose_adapter
from plait.switching.detectors import frame_labels
from plait.text.languages import LINGUA_FRANCA, UNDETERMINED
from plait.text.scripts import foreign_characters, languages_by_script
from plait.text.tagger import SpellingTagger
from plait.text.words import is_attached, word_bounds
from plait.types.transcript import Word
from plait.types.utterance import Utterance

# Seconds.
_MIN_LENGTH = 0.02
_MAX_SECONDS = 15.0
# The speech detector can be a word late, and unlike Whisper, CTC makes nothing up in a pause.
_LEAD = 1.25


class CtcRecognizer:
    language_rate: float = FRAME_RATE

    def __init__(
        self,
        folder: Path,
        threads: int = 0,
        device: str = "cpu",
        on_progress: OnConversion = lambda fraction: None,
    ) -> None:
        """Only a frozen encoder runs on `device`."""
        self.card = card = CtcCard.load(folder)
        base = card.base_model and card.base_model.load(folder, device, threads, on_progress)
        self.acoustic = CtcAcousticModel(folder, card, threads, base.encode if base else None)
        self.alphabet = self.acoustic.alphabet
        named = card.languages or AdapterRecord.load(folder).languages
        self.languages = named or languages_by_script(card.characters) or (LINGUA_FRANCA,)
        self.capabilities = Capabilities(
            ENGINE,
            self.languages,
            _MAX_SECONDS,
            lead_seconds=_LEAD,
            frame_rate=FRAME_RATE if len(card.languages) > 1 else 0.0,
            options=frozenset({"keywords", "lm", "verbatim"}),
            check=self.check,
            align=self.align,
            language_id=self if len(card.languages) > 1 else None,
        )
        self.tagger, self.detector = read_tagger(folder, card), read_detector(folder)
        self.lm = read_language_model(folder) if card.has_lm else None
        self._search = lru_cache(maxsize=2)(self._new_search)
        if self.lm:
            self._search(self.lm)  # now, and not while someone waits for their first words

    @classmethod
    def load(cls, name: str, device: str, threads: int, on_progress: OnConversion) -> Self:
        model, adapter = choose_adapter(name)
        convert, files = partial(_convert, adapter), (adapter_file(adapter),) if adapter else ()
        kind = Converter(ENGINE, convert, network=NETWORK, variant=adapter, extra_files=files)
        folder = converted(model, kind, "int8", on_progress)
        return cls(folder, threads, device, on_progress)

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
        hypotheses = (
            Hypothesis(self._words(frames, entry.text, hints, speech.duration), entry.score)
            for entry in self._decode(frames, hints)
        )
        unpadded = frames.languages[: -(-len(speech.samples) // FRAME)]
        frame_scores = unpadded if self.capabilities.frame_rate else None
        return Recognition(distinct(hypotheses, hints.n_best), frame_scores=frame_scores)

    def _decode(self, frames: CtcFrames, hints: Hints) -> Sequence[NbestEntry]:
        model, weights = self.lm, self.card.weights
        if given := hints.rescorer:
            model = given.model
            weights = weights.model_copy(update={"lm": given.weight_or(weights.lm or 0.5)})
        if hints.is_partial or not model:
            return [NbestEntry(greedy(frames, self.alphabet), 0.0)]
        return self._search(model).n_best(frames, weights, hints.keywords, hints.n_best)

    def _words(
        self, frames: CtcFrames, text: str, hints: Hints, duration: float
    ) -> tuple[Word, ...]:
        """Time a text that the model can write, and give each word its language."""
        words = self._timed(frames, text, word_bounds(text), duration)
        counts = self._frame_counts(frames, words) if self.card.languages else []
        words = labelled(words, counts, hints.languages or self.languages, self.tagger)
        return displayed(words, hints.keywords, self.card.tokenizer)

    def align(self, speech: Speech, words: Sequence[Word]) -> list[Word]:
        frames = self.acoustic(speech.samples)
        # A word with no letter that the model has, such as a number, gets a space's moment.
        texts = (transcription(word.text, self.card.tokenizer) for word in words)
        spelled = ["".join(filter(self.alphabet.can_write, text)) for text in texts]
        ends = np.cumsum([len(text) + 1 for text in spelled]).tolist()
        bounds = [(end - 1 - len(text), end - 1) for text, end in zip(spelled, ends, strict=True)]
        timed = self._timed(frames, " ".join(spelled), bounds, speech.duration)
        return [
            replace(word, start=aligned.start, end=aligned.end, confidence=aligned.confidence)
            for word, aligned in zip(words, timed, strict=True)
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
        self, frames: CtcFrames, text: str, bounds: list[tuple[int, int]], duration: float
    ) -> list[Word]:
        units = self.alphabet.encode(text)
        alignment = align(frames.units, units)
        owners = alignment.owners if alignment else np.full(len(frames.units), NO_LABEL)
        words, floor = [], 0.0
        for index, (first, last) in enumerate(bounds):
            times = np.flatnonzero((first <= owners) & (owners < last)) / FRAME_RATE
            ceiling = duration - _MIN_LENGTH * (len(bounds) - index - 1)
            start = max(floor, min(times[0] if len(times) else floor, ceiling - _MIN_LENGTH))
            floor = max(
                start + _MIN_LENGTH, min(times[-1] + 1 / FRAME_RATE if len(times) else 0, ceiling)
            )
            confidence = 0.0
            if alignment and len(times):
                confidence = np.exp(
                    frames.units[alignment.firsts[first:last], units[first:last]].mean()
                )
            word = Word(
                text[first:last], float(start), float(floor), UNDETERMINED, float(confidence)
            )
            words.append(replace(word, attached=is_attached(text, first)))
        return words

    def _frame_counts(self, frames: CtcFrames, words: Sequence[Word]) -> list[dict[str, float]]:
        """How many frames of each word the detector gives to each language."""
        labels, codes = frame_labels(self.detector, frames.languages), self.card.languages
        by_word = (labels[round(w.start * FRAME_RATE) : round(w.end * FRAME_RATE)] for w in words)
        counts = (np.bincount(row, minlength=len(codes) + 1)[:-1].tolist() for row in by_word)
        return [dict(zip(codes, row, strict=True)) for row in counts]

    def _frames(self, samples: Samples) -> CtcFrames:
        """In even pieces that the network can take."""
        count = -(-len(samples) // round(_MAX_SECONDS * SAMPLE_RATE)) or 1
        size = -(-len(samples) // (count * FRAME)) or 1  # frames
        pieces = [self.acoustic(samples[n * size * FRAME :][: size * FRAME]) for n in range(count)]
        return CtcFrames(
            np.concatenate([piece.units[:size] for piece in pieces]),
            np.concatenate([piece.languages[:size] for piece in pieces]),
        )


def _convert(
    adapter: str, checkpoint: Path, folder: Path, precision: str, on_progress: OnConversion
) -> None:
    read_config(checkpoint, [WAV2VEC2], "a wav2vec 2.0 checkpoint")
    weight_files(checkpoint)
    require_extra("train", "converting a wav2vec 2.0 model, once,", TRAINING_MODULES)
    from plait.engines.ctc.export import convert

    convert(checkpoint, adapter, folder, on_progress)
