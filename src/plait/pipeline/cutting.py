"""Find the long utterances of a corpus, and have them recognised and cut into clips."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from plait.corpus.audio_loader import AudioLoader, duration
from plait.corpus.cutting import Cut
from plait.corpus.progress import tracked
from plait.engines import Recognizer
from plait.errors import AudioError
from plait.pipeline.loading import Model, load_model
from plait.pipeline.rough import best_fit, rough_hypotheses
from plait.text.tokens import scoring_tokens
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

_STAGE = "Cutting long recordings"


@dataclass(frozen=True)
class Cutter:
    model: Model
    languages: tuple[str, ...]  # in place of each utterance's own
    max_seconds: float
    device: str = "auto"
    threads: int = 0

    def cut_all(self, utterances: Sequence[Utterance], on_progress: OnProgress) -> list[Cut]:
        """A result for each utterance. One that is short, or cannot be read, is its own clip."""
        cuts = [Cut([utterance], []) for utterance in utterances]
        measured = map(self._seconds_to_cut, utterances)
        lengths = list(tracked(measured, len(utterances), "Finding long recordings", on_progress))
        if not (total := sum(lengths)):
            return cuts
        recognizer, loader, done = self._load(on_progress), AudioLoader(), 0.0

        def on_time(time: float) -> None:
            on_progress(_STAGE, min((done + time) / total, 0.99))

        for index, (utterance, seconds) in enumerate(zip(utterances, lengths, strict=True)):
            if seconds:
                on_time(0)
                try:
                    audio = loader.open(utterance)
                    languages = self.languages or utterance.languages
                    attempts = rough_hypotheses(audio, languages, recognizer, on_time)
                    cuts[index] = best_fit(utterance, attempts, seconds, self.max_seconds).cut
                except AudioError as error:
                    logger.warning("%s; it is not cut into clips", error)
                done += seconds
        on_progress(_STAGE, 1.0)
        return cuts

    def _load(self, on_progress: OnProgress) -> Recognizer:
        if not isinstance(self.model, str | PathLike):
            return self.model
        return load_model(
            self.model, device=self.device, threads=self.threads, on_progress=on_progress
        )

    def _seconds_to_cut(self, utterance: Utterance) -> float:
        try:
            seconds = (duration(utterance) or 0.0) if utterance.path else 0.0
        except AudioError:
            return 0.0
        return seconds if seconds > self.max_seconds and scoring_tokens(utterance.text) else 0.0
