"""After the network is trained: its decoder, and a look at what was gained."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from plait.audio import SAMPLE_RATE
from plait.audio.decode import AudioArray
from plait.corpus.manifest import Utterance
from plait.engines import Recognizer
from plait.engines.ctc.acoustic import FRAME_RATE, AcousticModel, Frames
from plait.engines.ctc.folder import DETECTOR, LANGUAGE_MODEL, TAGGER, Card
from plait.engines.ctc.search import greedy
from plait.engines.ctc.targets import true_frames
from plait.errors import ModelError
from plait.lm import store
from plait.pipeline.api import load_model
from plait.pipeline.longform import Transcription
from plait.pipeline.step import Options
from plait.pipeline.utterances import as_hypothesis
from plait.scoring import comparison
from plait.scoring.counts import Score
from plait.scoring.measures import measure
from plait.switching.learning import DEFAULT_KIND, Examples, fit
from plait.training.clips import Clip
from plait.training.corpus import Corpus
from plait.training.ctc.decoder import language_models, tune
from plait.training.ctc.report import Comparison, Decoding
from plait.training.ctc.settings import Settings
from plait.training.settings import Watcher

_FIXED_SECONDS = 20.0  # for exporting and loading models, however little speech there is
_SHARE, _MAX_SECONDS = 0.05, 300.0  # of the budget, for the rest
_TUNING_SHARE = 0.6  # of that
_MIN_CLIPS = 10
_SPEED = 5.0  # seconds of development speech for each second allowed


class Finisher:
    def __init__(self, settings: Settings, corpus: Corpus, watcher: Watcher, threads: int) -> None:
        self._settings, self._corpus, self._watcher = settings, corpus, watcher
        self._languages, self._threads = settings.languages, threads
        budget = 60 * (settings.max_minutes or math.inf)
        self._allowed = min(_SHARE * budget, _MAX_SECONDS)
        self.seconds = min(_FIXED_SECONDS + self._allowed, budget / 2)

    def add_decoder(self, card: Card, folder: Path) -> Decoding:
        """Complete a folder that holds the exported network."""
        corpus, deadline = self._corpus, time.monotonic() + _TUNING_SHARE * self._allowed
        acoustic, clips = (
            AcousticModel(folder, card, self._threads),
            corpus.dev_sample(_SPEED * self._allowed, _MIN_CLIPS),
        )
        heard = [(clip, acoustic(clip.samples)) for clip in clips]
        self._add_detector(heard, folder)
        models = language_models(corpus, self._languages, self._settings.texts)
        on_progress = partial(self._watcher.progress, "Tuning the search")
        best = tune(models, heard, corpus, self._languages, deadline, on_progress)
        store.save(best.model, folder / LANGUAGE_MODEL)
        if corpus.tagger:
            corpus.tagger.save(folder / TAGGER)
        changes = {"weights": best.weights, "has_lm": True, "has_tagger": bool(corpus.tagger)}
        card.model_copy(update=changes | {"tokenizer": corpus.tokenizer}).save(folder)
        plain, searched = (
            self._score(
                clips,
                {
                    clip.utterance.id: Utterance("", text)
                    for clip, text in zip(clips, texts, strict=True)
                },
            )
            for texts in ([greedy(frames, corpus.alphabet) for _, frames in heard], best.texts)
        )
        return Decoding(
            utterances=len(clips), greedy_mer=plain.mer, mer=searched.mer, cer=searched.cer.value
        )

    def compare(self, base: str, folder: Path) -> Comparison:
        """The base model as it was, and the new one, on as many clips as there is time for."""
        clips, before = self._corpus.dev_sample(_SPEED * self._allowed / 2, _MIN_CLIPS), None
        try:
            stock = load_model(base, device="cpu", threads=self._threads)
        except ModelError:  # an encoder alone, or English only
            pass
        else:
            found = self._transcribed(clips, stock, (1 - _TUNING_SHARE) * self._allowed * 0.7)
            clips = clips[: len(found)]
            before = dict(self._score(clips, found).languages)
        found = self._transcribed(clips, load_model(folder, threads=self._threads), math.inf)
        return Comparison(
            utterances=len(clips), before=before, after=dict(self._score(clips, found).languages)
        )

    def _add_detector(self, heard: Sequence[tuple[Clip, Frames]], folder: Path) -> None:
        corpus = self._corpus
        truths = [
            true_frames(
                clip.utterance, corpus.targets[clip], frames.units, corpus.alphabet, self._languages
            )
            for clip, frames in heard
        ]
        examples = Examples([frames.languages for _, frames in heard], truths, FRAME_RATE)
        fit(DEFAULT_KIND, examples).save(folder / DETECTOR)

    def _transcribed(
        self, clips: Sequence[Clip], recognizer: Recognizer, seconds: float
    ) -> dict[str, Utterance]:
        """As `plait evaluate` would. A model that lacks one of the languages is told none."""
        options = Options(
            self._languages
            if set(self._languages) <= set(recognizer.capabilities.languages)
            else ()
        )
        deadline = time.monotonic() + seconds
        found: dict[str, Utterance] = {}
        for clip in clips:
            self._watcher.progress("Comparing", len(found) / len(clips))
            run = Transcription(AudioArray(clip.samples[None], SAMPLE_RATE), recognizer, options)
            found[clip.utterance.id] = as_hypothesis(clip.utterance.id, run.finish())
            if time.monotonic() > deadline and len(found) >= _MIN_CLIPS:
                break
        return found

    def _score(self, clips: Sequence[Clip], found: Mapping[str, Utterance]) -> Score:
        references, corpus = [clip.utterance for clip in clips], self._corpus
        return measure(
            comparison.Comparison.of(
                references, found, self._languages, corpus.tagger, letters=corpus.tokenizer.letters
            )
        )
