"""Complete a trained CTC network with its decoder, and compare it with its base model."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from plait.engines.ctc.acoustic import FRAME_RATE, CtcFrames
from plait.engines.ctc.folder import CtcCard
from plait.engines.ctc.search import greedy
from plait.engines.ctc.targets import true_frames
from plait.engines.folder import DETECTOR
from plait.lm import LanguageModel
from plait.switching.learning import DEFAULT_KIND, Examples, fit
from plait.training.clips import Clip
from plait.training.comparison import compare
from plait.training.ctc.data import CtcData
from plait.training.ctc.tuning import tune_search
from plait.training.finishing import DevSample, save_text_models
from plait.training.network_report import BeforeAndAfter, TunedDecoding
from plait.training.network_settings import NetworkSettings
from plait.types.progress import OnProgress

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
        self.dev = DevSample.of(data.corpus, _SPEED * self._allowed)

    def add_decoder(
        self,
        card: CtcCard,
        folder: Path,
        frames: list[CtcFrames],
        earlier: LanguageModel[Any] | None,
    ) -> TunedDecoding:
        """Complete a folder that holds the exported network. `frames` are those of `self.dev`."""
        data, dev = self._data, self.dev
        deadline = time.monotonic() + _TUNING_SHARE * self._allowed
        self._add_detector(dev.clips, frames, folder)
        best = tune_search(
            data, dev, frames, self._settings.text, earlier, deadline, self._on_progress
        )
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

    def compare(self, stock: str, folder: Path) -> BeforeAndAfter:
        dev = DevSample.of(self._data.corpus, _SPEED * self._allowed / 2)
        seconds = (1 - _TUNING_SHARE) * self._allowed * 0.7
        return compare(stock, folder, dev, seconds, self._threads, self._on_progress)

    def _add_detector(self, clips: Sequence[Clip], frames: list[CtcFrames], folder: Path) -> None:
        targets, alphabet = self._data.targets, self._data.alphabet
        labels = [
            true_frames(clip.utterance, targets[clip], scores.units, alphabet, self._languages)
            for clip, scores in zip(clips, frames, strict=True)
        ]
        examples = Examples([scores.languages for scores in frames], labels, FRAME_RATE)
        fit(DEFAULT_KIND, examples).save(folder / DETECTOR)
