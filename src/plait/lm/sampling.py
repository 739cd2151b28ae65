"""Ancestral sampling of utterances from a language model."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plait.errors import PlaitError
from plait.lm.model import LanguageModel
from plait.lm.neural import NeuralModel
from plait.lm.text import Text
from plait.lm.vocabulary import END_ID, START_ID, Ids

_BATCH = 256  # utterances
_MAX_TOKENS = 200  # one that has not ended by then is dropped
_MAX_FRUITLESS = 20  # batches in a row


def sample(
    model: LanguageModel[Any],
    count: int,
    seed: int = 0,
    *,
    only_mixed: bool = False,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Text:
    """`count` utterances, none of them empty, and without unknown tokens."""
    random = np.random.default_rng(seed)
    samples: list[Ids] = []
    total = fruitless = 0
    while total < count:
        batch = Text(
            model.vocabulary, np.concatenate([np.zeros(0, np.int32), *_draw(model, random)])
        )
        is_kept = (batch.lengths > 0) & (batch.is_mixed if only_mixed else True)
        samples.append(batch.select(is_kept & (np.cumsum(is_kept) <= count - total)).ids)
        total, fruitless = total + int(is_kept.sum()), 0 if is_kept.any() else fruitless + 1
        if fruitless == _MAX_FRUITLESS:
            wanted = "mixes languages" if only_mixed else f"ends within {_MAX_TOKENS} tokens"
            raise PlaitError(f"hardly any utterance from this model {wanted}")
        on_progress(min(1.0, total / count))
    return Text(model.vocabulary, np.concatenate(samples))


def _draw(model: LanguageModel[Any], random: np.random.Generator) -> Iterator[Ids]:
    """A batch grows a token at a time, which lets a network take it in one step."""
    network = model.network if isinstance(model, NeuralModel) else None
    states: Any = network.zeros(_BATCH) if network else [model.start()] * _BATCH
    rows, alive = np.full((_BATCH, _MAX_TOKENS + 2), START_ID, np.int32), np.arange(_BATCH)
    for step in range(1, _MAX_TOKENS + 2):
        if network:
            states = network.advance(states, rows[alive, step - 1])
            probabilities: NDArray[np.floating] = np.exp(network.predict(states))
        else:
            probabilities = np.stack([model.distribution(state) for state in states])
        probabilities[:, model.vocabulary.is_unknown] = 0
        totals = np.cumsum(probabilities, axis=1)
        words = (totals > totals[:, -1:] * random.random((len(alive), 1))).argmax(axis=1)
        rows[alive, step], goes_on = words, words != END_ID
        if not len(alive := alive[goes_on]):
            break
        if network:
            states = states[goes_on]
        else:
            pairs = zip(states, words.tolist(), strict=True)
            states = [model.step(state, word)[1] for state, word in pairs if word != END_ID]
    for index, last in zip(*np.nonzero(rows == END_ID), strict=True):
        yield rows[index, : last + 1]
