"""Recurrent models in NumPy: an LSTM, or the dual RNN, which has a cell for each language."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plait.lm import LanguageModel, Scores
from plait.lm.text import Text
from plait.lm.vocabulary import END_ID, START_ID, Ids, Vocabulary

Floats = NDArray[np.float32]
_BATCH = 256  # utterances


@dataclass(frozen=True)
class Recurrence:
    """The settings for training one."""

    width: int = 192
    epochs: int = 8
    seed: int = 0
    is_dual: bool = False


@dataclass(frozen=True)
class Network:
    embeddings: Floats  # [tokens, width], which also weigh the output
    output_biases: Floats  # [tokens]
    weights: Floats  # [cells, 2 * width, 4 * width]: input and state to the gates i, f, o and g
    biases: Floats  # [cells, 4 * width]
    cells: Ids  # [tokens]: the cell that reads each

    def zeros(self, count: int) -> Floats:
        """States, as [utterances, output and memory, width]."""
        return np.zeros((count, 2, self.embeddings.shape[1]), np.float32)

    def advance(self, states: Floats, words: Ids) -> Floats:
        inputs = np.concatenate([self.embeddings[words], states[:, 0]], axis=1)
        gates = np.empty((len(words), self.biases.shape[1]), np.float32)
        for cell in np.unique(self.cells[words]):
            own = self.cells[words] == cell
            gates[own] = inputs[own] @ self.weights[cell] + self.biases[cell]
        *switches, candidate = np.split(gates, 4, axis=1)
        enter, keep, show = (0.5 + 0.5 * np.tanh(0.5 * gate) for gate in switches)
        memory = keep * states[:, 1] + enter * np.tanh(candidate)
        return np.stack([show * np.tanh(memory), memory], axis=1)

    def predict(self, states: Floats) -> Floats:
        """Log probabilities, as [utterances, tokens]."""
        logits = states[:, 0] @ self.embeddings.T + self.output_biases
        logits[:, START_ID] = -np.inf
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))


@dataclass(frozen=True, eq=False)
class Memory:
    """A state. The network runs only when something is asked of it."""

    network: Network = field(repr=False)
    before: Floats
    word: int

    @cached_property
    def after(self) -> Floats:
        return self.network.advance(self.before, np.array([self.word], np.int32))

    @cached_property
    def scores(self) -> Floats:
        return np.asarray(self.network.predict(self.after)[0])


class NeuralModel(LanguageModel[Memory]):
    def __init__(self, vocabulary: Vocabulary, network: Network) -> None:
        self.vocabulary = vocabulary
        self.network = network

    def start(self) -> Memory:
        return Memory(self.network, self.network.zeros(1), START_ID)

    def step(self, state: Memory, word: int) -> tuple[float, Memory]:
        return state.scores.item(word), Memory(self.network, state.after, word)

    def distribution(self, state: Memory) -> Scores:
        return np.exp(state.scores.astype(np.float64))

    def score_ids(self, ids: Ids) -> Scores:
        text, scores = Text(self.vocabulary, ids), np.zeros(len(ids))
        starts = text.starts[np.argsort(text.lengths)]
        for first in range(0, len(starts), _BATCH):
            positions = starts[first : first + _BATCH]
            states = self.network.zeros(len(positions))
            while len(positions):
                states = self.network.advance(states, ids[positions])
                positions = positions + 1
                found = self.network.predict(states)
                scores[positions] = found[np.arange(len(positions)), ids[positions]]
                goes_on = ids[positions] != END_ID
                positions, states = positions[goes_on], states[goes_on]
        return scores
