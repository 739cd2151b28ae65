"""Compare a trained model with a stock one, on as many development clips as there is time for."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from plait.audio import SAMPLE_RATE
from plait.audio.decode import AudioArray
from plait.engines import Recognizer
from plait.errors import ModelError
from plait.pipeline.loading import load_model, public_name
from plait.pipeline.transcriber import Transcriber
from plait.pipeline.utterances import as_hypothesis
from plait.scoring.summary import label
from plait.training.clips import Clip
from plait.training.finishing import MIN_CLIPS, DevSample
from plait.training.network_report import BeforeAndAfter
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)


def compare(
    stock: str, folder: Path, dev: DevSample, seconds: float, threads: int, on_progress: OnProgress
) -> BeforeAndAfter:
    """The stock model gets about `seconds`, and the trained one the clips that it has done."""

    def transcribed(model: Recognizer, deadline: float) -> list[Utterance]:
        done: list[Utterance] = []
        for hypothesis in hypotheses(model, dev.clips, dev.corpus.languages):
            done.append(hypothesis)
            on_progress("Comparing", len(done) / len(dev.clips))
            if time.monotonic() > deadline and len(done) >= MIN_CLIPS:
                break
        return done

    try:
        earlier = transcribed(load_model(stock, threads=threads), time.monotonic() + seconds)
    except ModelError:  # an encoder alone, or English only
        before = None
    else:
        dev = replace(dev, clips=dev.clips[: len(earlier)])
        before = dict(dev.score(earlier).languages)
    after = dict(dev.score(transcribed(load_model(folder, threads=threads), math.inf)).languages)
    name = public_name(stock)
    compared = BeforeAndAfter(utterances=len(dev.clips), stock=name, before=before, after=after)
    if not compared.is_better:
        logger.warning("The trained model does not beat %s on the development speech", name)
    for language in map(label, compared.worse):
        advice = "train for longer, or add speech in it with --pool"
        logger.warning("%s got worse than with %s: %s", language, name, advice)
    return compared


def hypotheses(
    model: Recognizer, clips: Sequence[Clip], languages: tuple[str, ...]
) -> Iterator[Utterance]:
    """Transcribe as `plait evaluate` does. A model that lacks a language is told none."""
    knows_all = set(languages) <= set(model.capabilities.languages)
    transcriber = Transcriber(model, languages=languages if knows_all else ())
    for clip in clips:
        run = transcriber.start(AudioArray(clip.samples[None], SAMPLE_RATE))
        yield as_hypothesis(clip.utterance.id, run.finish())
