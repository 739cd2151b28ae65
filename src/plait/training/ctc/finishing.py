"""Complete a trained CTC network with its decoder, and compare it with its base model."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from plait.audio import SAMPLE_RATE
from plait.audio.decode import AudioArray
from plait.engines import Recognizer
from plait.engines.ctc.acoustic import FRAME_RATE, CtcAcousticModel, CtcFrames
from plait.engines.ctc.folder import CtcCard
from plait.engines.ctc.search import greedy
from plait.engines.ctc.targets import true_frames
from plait.engines.folder import DETECTOR
from plait.errors import ModelError
from plait.pipeline.loading import load_model
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.utterances import as_hypothesis
from plait.switching.learning import DEFAULT_KIND, Examples, fit
from plait.training.clips import Clip
from plait.training.ctc.data import CtcData
from plait.training.ctc.report import BeforeAndAfter, TunedDecoding
from plait.training.ctc.tuning import tune_search
from plait.training.finishing import MIN_CLIPS, DevSample, save_text_models
from plait.training.network_settings import NetworkSettings
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

_FIXED_SECONDS = 20.0  # for exporting and loading models, however little speech there is
_SHARE, _MAX_SECONDS = 0.05, 300.0  # of the budget, for the rest
_TUNING_SHARE = 0.6  # of that
_SPEED = 5.0  # seconds of development speech for each second allowed


class CtcFinisher:
    def __init__(self, settings: NetworkSettings, data: CtcData, on_progress: OnProgress) -> None:
        self._settings, self._data, self._on_progress = settings, data, on_progress
        self._languages, self._threads = settings.languages, settings.threads
        self._allowed = min(_SHARE * settings.budget, _MAX_SECONDS)
        self.seconds = min(_FIXED_SECONDS + self._allowed, settings.budget / 2)

    def add_decoder(self, card: CtcCard, folder: Path) -> TunedDecoding:
        """Complete a folder that holds the exported network."""
        data, deadline = self._data, time.monotonic() + _TUNING_SHARE * self._allowed
        acoustic = CtcAcousticModel(folder, card, self._threads)
        dev = DevSample.of(data.corpus, _SPEED * self._allowed)
        frames = [acoustic(clip.samples) for clip in dev.clips]
        self._add_detector(dev.clips, frames, folder)
        best = tune_search(data, dev, frames, self._settings.text, deadline, self._on_progress)
        fields = save_text_models(best.candidate.lm, data.corpus, folder)
        fields |= {"weights": best.candidate.weights, "has_lm": True}
        card.model_copy(update=fields).save(folder)
        tuned = dev.score(best.result)
        return TunedDecoding(
            utterances=len(dev.clips),
            greedy_mer=dev.score([greedy(scores, data.alphabet) for scores in frames]).mer,
            mer=tuned.mer,
            cer=tuned.cer.value,
        )

    def compare(self, base: str, folder: Path) -> BeforeAndAfter:
        """Evaluate the base model and the new one, on as many clips as there is time for."""
        dev, before = DevSample.of(self._data.corpus, _SPEED * self._allowed / 2), None
        try:
            stock = load_model(base, device="cpu", threads=self._threads)
        except ModelError:  # an encoder alone, or English only
            pass
        else:
            seconds = (1 - _TUNING_SHARE) * self._allowed * 0.7
            hypotheses = self._transcribe(dev.clips, stock, seconds)
            dev = replace(dev, clips=dev.clips[: len(hypotheses)])
            before = dict(dev.score(hypotheses).languages)
        trained = load_model(folder, threads=self._threads)
        after = dict(dev.score(self._transcribe(dev.clips, trained, math.inf)).languages)
        return BeforeAndAfter(utterances=len(dev.clips), before=before, after=after)

    def _add_detector(self, clips: Sequence[Clip], frames: list[CtcFrames], folder: Path) -> None:
        targets, alphabet = self._data.targets, self._data.alphabet
        labels = [
            true_frames(clip.utterance, targets[clip], scores.units, alphabet, self._languages)
            for clip, scores in zip(clips, frames, strict=True)
        ]
        examples = Examples([scores.languages for scores in frames], labels, FRAME_RATE)
        fit(DEFAULT_KIND, examples).save(folder / DETECTOR)

    def _transcribe(
        self, clips: Sequence[Clip], recognizer: Recognizer, seconds: float
    ) -> list[Utterance]:
        """Transcribe as `plait evaluate` does. A model that lacks a language is told none."""
        knows_all = set(self._languages) <= set(recognizer.capabilities.languages)
        transcriber = Transcriber(recognizer, languages=self._languages if knows_all else ())
        deadline = time.monotonic() + seconds
        hypotheses: list[Utterance] = []
        for clip in clips:
            self._on_progress("Comparing", len(hypotheses) / len(clips))
            run = transcriber.start(AudioArray(clip.samples[None], SAMPLE_RATE))
            hypotheses.append(as_hypothesis(clip.utterance.id, run.finish()))
            if time.monotonic() > deadline and len(hypotheses) >= MIN_CLIPS:
                break
        return hypotheses
