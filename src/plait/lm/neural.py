"""Recurrent models in NumPy: an LSTM, or the dual RNN, which has a cell for each language."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plait.lm.model import LanguageModel, Scores
from plait.lm.text import Text
from plait.lm.vocabulary import END_ID, START_ID, Ids, LmVocabulary

Floats = NDArray[np.float32]
_BATCH = 256  # utterances


@dataclass(frozen=True)
class RnnSettings:
    """The settings for training a recurrent model."""

    width: int = 192
    epochs: int = 8
    seed: int = 0
    is_dual: bool = False


@dataclass(frozen=True)
class LstmWeights:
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
            rows = self.cells[words] == cell
            gates[rows] = inputs[rows] @ self.weights[cell] + self.biases[cell]
        *sigmoids, candidate = np.split(gates, 4, axis=1)
        input_gate, forget_gate, output_gate = (
            0.5 + 0.5 * np.tanh(0.5 * gate) for gate in sigmoids
        )
        memory = forget_gate * states[:, 1] + input_gate * np.tanh(candidate)
        return np.stack([output_gate * np.tanh(memory), memory], axis=1)

    def predict(self, states: Floats) -> Floats:
        """Log probabilities, as [utterances, tokens]."""
        logits = states[:, 0] @ self.embeddings.T + self.output_biases
        logits[:, START_ID] = -np.inf
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))


@dataclass(frozen=True, eq=False)
class LstmState:
    """A lazy state: the network runs only when its scores or its successor are needed."""

    network: LstmWeights = field(repr=False)
    before: Floats
    word: int

    @cached_property
    def after(self) -> Floats:
        return self.network.advance(self.before, np.array([self.word], np.int32))

    @cached_property
    def scores(self) -> Floats:
        return np.asarray(self.network.predict(self.after)[0])


class NeuralModel(LanguageModel[LstmState]):
    def __init__(self, vocabulary: LmVocabulary, network: LstmWeights) -> None:
        self.vocabulary = vocabulary
        self.network = network

    def start(self) -> LstmState:
        return LstmState(self.network, self.network.zeros(1), START_ID)

    def step(self, state: LstmState, word: int) -> tuple[float, LstmState]:
        return state.scores.item(word), LstmState(self.network, state.after, word)

    def distribution(self, state: LstmState) -> Scores:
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
                predicted = self.network.predict(states)
                scores[positions] = predicted[np.arange(len(positions)), ids[positions]]
                goes_on = ids[positions] != END_ID
                positions, states = positions[goes_on], states[goes_on]
        return scores
