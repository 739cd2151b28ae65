"""Fit the kind of language model that `plait lm train` is asked for."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from plait.files import is_occupied, numbered, partial_path
from plait.lm import store
from plait.lm.classes import train_classes
from plait.lm.clustering import Clustering
from plait.lm.dual import train_dual
from plait.lm.model import LanguageModel
from plait.lm.neural import RnnSettings
from plait.lm.settings import DUAL_KINDS, NEURAL_KINDS, LmKind, LmTrainingSettings
from plait.lm.smoothing import NgramSettings, estimate
from plait.lm.training_data import LmTrainingData
from plait.types.progress import OnProgress

logger = logging.getLogger(__name__)


def fit_language_model(
    data: LmTrainingData, settings: LmTrainingSettings, output: Path | None, on_progress: OnProgress
) -> LanguageModel[Any]:
    if settings.kind in NEURAL_KINDS:
        from plait.training.recurrent import train_recurrent

        is_dual = settings.kind in DUAL_KINDS
        rnn = RnnSettings(settings.width, settings.epochs, settings.seed, is_dual)
        with _saving_best_if_interrupted(output) as on_best:
            return train_recurrent(data.train, rnn, data.pretrain, data.dev, on_progress, on_best)
    on_progress("Training", 0)
    ngrams = NgramSettings(settings.order, settings.smoothing, settings.prune)
    if settings.kind == LmKind.DUAL:
        return train_dual(data.train, ngrams, data.monolingual, data.dev)
    if settings.kind == LmKind.CLASS:
        return train_classes(data.train, ngrams, Clustering(settings.rare, settings.classes))
    return estimate(data.train, ngrams)


@contextmanager
def _saving_best_if_interrupted(
    output: Path | None,
) -> Iterator[Callable[[LanguageModel[Any]], None]]:
    """If training is interrupted, its best epoch so far is saved under a partial name."""
    best: deque[LanguageModel[Any]] = deque(maxlen=1)
    try:
        yield best.append
    except KeyboardInterrupt:
        if best and output:
            path = next(path for path in numbered(partial_path(output)) if not is_occupied(path))
            store.save(best[0], path)
            logger.warning("wrote %s: the best epoch before the interruption", path)
        raise
