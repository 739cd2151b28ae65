"""The teacher: a model that transcribes the development set, and then the unlabelled speech."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence

from pydantic import BaseModel

from plait.audio import SAMPLE_RATE
from plait.audio.decode import AudioArray
from plait.batch.runs import in_turn
from plait.corpus.audio_loader import AudioLoader
from plait.errors import AudioError
from plait.pipeline.loading import load_model
from plait.pipeline.longform import Transcription
from plait.pipeline.step import Progress
from plait.pipeline.transcriber import Transcriber
from plait.training.clips import Clip
from plait.training.finishing import MIN_CLIPS
from plait.training.self_training.recordings import Recording
from plait.training.self_training.selection import PseudoLabel
from plait.training.settings import TrainingSettings

logger = logging.getLogger(__name__)


class Labelling(BaseModel):
    """The pseudo-labels so far, good and bad, and the place to go on from."""

    labels: list[list[PseudoLabel]] = []  # of each recording that is done
    progress: Progress = Progress()  # within the next one


class Teacher:
    def __init__(self, model: str, settings: TrainingSettings) -> None:
        recognizer = load_model(model, threads=settings.threads)
        # As in `plait evaluate`, a model that lacks one of the languages is told none.
        known = recognizer.capabilities.languages or settings.languages
        languages = settings.languages if set(settings.languages) <= set(known) else ()
        self._transcriber = Transcriber(recognizer, languages=languages)

    def transcribe(
        self, clips: Sequence[Clip], on_fraction: Callable[[float], None], seconds: float = math.inf
    ) -> list[PseudoLabel]:
        """Transcribe the first clips, as many as there is time for."""

        def start(clip: Clip) -> Transcription:
            return self._transcriber.start(AudioArray(clip.samples[None], SAMPLE_RATE))

        deadline, labels = time.monotonic() + seconds, list[PseudoLabel]()
        for clip, run in in_turn(clips, start):
            assert isinstance(run, Transcription)
            on_fraction(len(labels) / len(clips))
            labels.append(PseudoLabel.of_whole(run.finish(), clip.seconds))
            if time.monotonic() > deadline and len(labels) >= MIN_CLIPS:
                break
        return labels

    def label(
        self, recordings: Sequence[Recording], state: Labelling, allowed: float
    ) -> Iterator[float]:
        """Go on with `state` for that many seconds. Whenever it grows, yield the share done."""
        loader, first, deadline = AudioLoader(), len(state.labels), time.monotonic() + allowed
        total = sum(recording.seconds for recording in recordings)
        done = sum(recording.seconds for recording in recordings[:first])

        def start(number: int) -> Transcription:
            audio = loader.open(recordings[number].utterance)
            return self._transcriber.start(audio, state.progress if number == first else None)

        for number, run in in_turn(range(first, len(recordings)), start):
            recording, labels = recordings[number], []
            seconds = recording.seconds
            try:
                if not isinstance(run, Transcription):
                    raise AudioError(str(run))
                for _ in run:
                    state.progress = run.progress
                    yield (done + run.progress.seconds) / total
                    if recording.is_long and time.monotonic() > deadline:
                        seconds = run.progress.seconds
                        break
                labels = list(recording.labels(run.transcript))
            except AudioError as error:
                logger.warning("%s; it is left out", error)
            state.progress = Progress()
            state.labels.append(labels)
            done += seconds
            yield done / total
            if time.monotonic() > deadline:
                break
