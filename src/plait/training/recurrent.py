"""Train the recurrent language models: the LSTM and the dual RNN."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from plait.errors import PlaitError
from plait.lm.neural import LstmWeights, NeuralModel, RnnSettings
from plait.lm.sampling import sample
from plait.lm.text import Text, ranges
from plait.lm.vocabulary import START_ID, UNKNOWN, Ids
from plait.types.progress import OnProgress, ignore_progress

_BATCH_TOKENS = 512
_MAX_STEPS = 128  # a longer utterance is learned in pieces
_MIN_UPDATES = 200  # so that a few sentences are learned too
_LEARNING_RATE = 6e-3
_WEIGHT_DECAY = 0.15
_DEVIATION_SCALE = 0.3  # how fast a cell departs from the common weights
_DROPOUT = 0.4
_PRETRAINING_DROPOUT = 0.1
_UNKNOWN_SHARE = 0.3  # of the words seen once, which teach it to read an unknown word
_SAMPLED_TIMES = 4  # the size of the pretraining text, against the real one


class _TorchLstm(nn.Module):
    """The model in PyTorch. Batches are packed: a step holds the utterances that reach it."""

    def __init__(self, text: Text, width: int, cells: Ids) -> None:
        super().__init__()
        count, bound = int(cells.max()) + 1, width**-0.5
        prior = torch.tensor(np.log((text.counts + 0.1) / len(text.ids)), dtype=torch.float32)
        self.embeddings = nn.Parameter(torch.randn(len(cells), width) * 0.05)
        self.output_biases = nn.Parameter(prior)
        # A cell is the common weights plus a deviation, so the rarer language learns from both.
        self.common = nn.Parameter(torch.empty(2 * width, 4 * width).uniform_(-bound, bound))
        self.deviations = nn.Parameter(
            torch.zeros(count, 2 * width, 4 * width), requires_grad=count > 1
        )
        self.biases = nn.Parameter(torch.zeros(count, 4 * width))
        self.cells = nn.Buffer(torch.tensor(cells, dtype=torch.long))

    @property
    def weights(self) -> Tensor:
        return self.common + _DEVIATION_SCALE * self.deviations

    def forward(self, words: Tensor, sizes: list[int], dropout: float) -> Tensor:
        count, width = len(self.deviations), self.embeddings.shape[1]
        # Every cell runs, side by side, and each token takes the result of its own.
        weights = self.weights.permute(1, 0, 2).flatten(1)
        recurrent = functional.dropout(weights[width:], dropout)
        inputs = functional.dropout(functional.embedding(words, self.embeddings), dropout)
        given = torch.addmm(self.biases.flatten(), inputs, weights[:width])
        choices = functional.one_hot(self.cells[words], count).unsqueeze(2).to(given.dtype)
        output = cell_state = given.new_zeros(sizes[0], width)
        outputs = []
        steps = zip(torch.split(given, sizes), torch.split(choices, sizes), strict=True)
        for step_input, chosen in steps:
            gates = torch.addmm(step_input, output[: len(chosen)], recurrent)
            if count > 1:
                gates = (torch.unflatten(gates, 1, (count, -1)) * chosen).sum(1)
            gates, candidate = torch.split(gates, 3 * width, dim=1)
            input_gate, forget_gate, output_gate = gates.sigmoid().chunk(3, dim=1)
            cell_state = forget_gate * cell_state[: len(chosen)] + input_gate * candidate.tanh()
            output = output_gate * cell_state.tanh()
            outputs.append(output)
        hidden = functional.dropout(torch.cat(outputs), dropout)
        return functional.linear(hidden, self.embeddings, self.output_biases)

    def export(self) -> LstmWeights:
        arrays = (self.embeddings, self.output_biases, self.weights, self.biases, self.cells.int())
        return LstmWeights(*(array.detach().cpu().numpy().copy() for array in arrays))


@dataclass(frozen=True)
class _Phase:
    name: str
    text: Text
    epochs: int
    dropout: float = _DROPOUT
    dev: Text | None = None


def train_recurrent(
    text: Text,
    settings: RnnSettings,
    pretraining: Text | None = None,
    dev: Text | None = None,
    on_progress: OnProgress = ignore_progress,
    on_best: Callable[[NeuralModel], None] = lambda model: None,
) -> NeuralModel:
    """Train an LSTM language model, or the dual RNN, with early stopping on `dev`.

    `on_best` gets each best model so far.
    Unless it is given other text, the dual RNN pretrains on samples from an LSTM of `text`.
    """
    vocabulary = text.vocabulary
    if settings.is_dual and not pretraining:
        lstm = train_recurrent(text, replace(settings, is_dual=False), None, dev, on_progress)
        count, report = _SAMPLED_TIMES * len(text.starts), partial(on_progress, "Sampling")
        pretraining = sample(lstm, count, settings.seed, on_progress=report)
    phases = [_Phase("Training", text, settings.epochs, dev=dev)]
    if pretraining:
        first = _Phase("Pretraining", pretraining.over(vocabulary), 1, _PRETRAINING_DROPOUT)
        phases.insert(0, first)
    cells = vocabulary.labels.clip(min=0) * settings.is_dual
    random = np.random.default_rng(settings.seed)
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        network = _TorchLstm(text, settings.width, cells)
        network.to("cuda" if torch.cuda.is_available() else "cpu")
        *earlier, last = phases
        for phase in earlier:
            deque(_run(network, phase, random, on_progress), maxlen=0)
        for best in _run(network, last, random, on_progress):
            on_best(best)
        return best


def _run(
    network: _TorchLstm, phase: _Phase, random: np.random.Generator, on_progress: OnProgress
) -> Iterator[NeuralModel]:
    """Yield the model after each epoch that is the best so far."""
    text, vocabulary = phase.text, phase.text.vocabulary
    optimiser = torch.optim.AdamW(
        [
            {
                "params": [network.embeddings, network.common, network.deviations],
                "weight_decay": _WEIGHT_DECAY,
            },
            {"params": [network.output_biases, network.biases], "weight_decay": 0.0},
        ],
        betas=(0.9, 0.99),
        fused=True,
    )
    unknowns = np.array([vocabulary.find(UNKNOWN, code) for _, code in vocabulary.pairs], np.int32)
    is_singleton = (text.counts == 1)[text.ids] & (text.ids != START_ID)
    epochs = max(phase.epochs, _MIN_UPDATES // math.ceil(len(text.ids) / _BATCH_TOKENS))
    best_score = -math.inf
    for epoch in range(epochs):
        is_hidden = is_singleton & (random.random(len(is_singleton)) < _UNKNOWN_SHARE)
        inputs, batches = np.where(is_hidden, unknowns[text.ids], text.ids), _batches(text, random)
        for index, (positions, sizes) in enumerate(batches):
            done = (epoch + index / len(batches)) / epochs
            for group in optimiser.param_groups:
                group["lr"] = _LEARNING_RATE * min(0.05 + done / 0.02, 1.02 - done)
            words, targets = (
                torch.tensor(ids, dtype=torch.long, device=network.cells.device)
                for ids in (inputs[positions], text.ids[positions + 1])
            )
            loss = functional.cross_entropy(network(words, sizes, phase.dropout), targets)
            if not loss.isfinite():
                raise PlaitError("training diverged; try another --seed or a smaller --width")
            optimiser.zero_grad()
            torch.autograd.backward(loss * len(targets) / _BATCH_TOKENS)
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            on_progress(phase.name, done)
        model = NeuralModel(vocabulary, network.export())
        if (
            score := _log_likelihood(model, phase.dev) if phase.dev else epoch
        ) > best_score or not epoch:
            best_score = score
            yield model


def _log_likelihood(model: NeuralModel, text: Text) -> float:
    ids = text.ids_in(model.vocabulary)
    return float(model.score_ids(ids)[~model.vocabulary.is_unknown[ids]].sum())


def _batches(text: Text, random: np.random.Generator) -> list[tuple[np.ndarray, list[int]]]:
    """Return packed batches: the positions to read, step after step, and each step's count."""
    steps = text.lengths + 1
    pieces = -(-steps // _MAX_STEPS)
    offsets = ranges(np.zeros_like(pieces), pieces) * _MAX_STEPS
    starts = np.repeat(text.starts, pieces) + offsets
    lengths = (np.repeat(steps, pieces) - offsets).clip(max=_MAX_STEPS)
    # Roughly by length, for few steps; not exactly, or a batch would teach where utterances end.
    order = np.argsort(lengths * np.exp(random.normal(0, 0.5, len(lengths))))
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths[order]) // _BATCH_TOKENS)) + 1
    batches = []
    for bucket in np.split(order, cuts):
        rows = bucket[np.argsort(-lengths[bucket], kind="stable")]
        is_read = np.arange(lengths[rows[0]])[:, None] < lengths[rows]
        positions = starts[rows] + np.arange(len(is_read))[:, None]
        batches.append((positions[is_read], is_read.sum(axis=1).tolist()))
    return [batches[index] for index in random.permutation(len(batches))]
