"""Train a deep Q-network to detect switches, with experience replay and a target network."""

import copy

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from plait.switching.detectors import Deep
from plait.switching.environment import FEATURES, Floats
from plait.switching.learning import DISCOUNT, Examples, epsilon_at, explore

_WIDTH = 32
_PASSES = 12
_UPDATES, _BATCH, _TARGET_AGE = 400, 256, 40  # for each pass
_REPLAYED = 4  # passes


def fit_dqn(examples: Examples, seed: int = 0) -> Deep:
    """Learn a switch detector by deep Q-learning."""
    random = np.random.default_rng(seed)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        first, last = nn.Linear(FEATURES, _WIDTH), nn.Linear(_WIDTH, 2)
    network = nn.Sequential(first, nn.ReLU(), last)
    optimiser = torch.optim.Adam(network.parameters())

    @torch.no_grad()
    def values(features: Floats) -> Floats:
        return np.asarray(network(torch.tensor(features, dtype=torch.float32)))

    passes: list[Floats] = []
    for done in np.arange(_PASSES) / _PASSES:
        rows = [
            np.column_stack(
                [column[:steps] for column in (s.actions, s.rewards, s.features, s.following)]
            )
            for s in explore(examples, values, epsilon_at(done), random)
            for steps in [len(s.following)]
        ]
        passes = [*passes[1 - _REPLAYED :], np.concatenate(rows)]
        replay = torch.tensor(np.concatenate(passes), dtype=torch.float32)
        optimiser.param_groups[0]["lr"] = 0.01 * (1 - done)
        for update in range(_UPDATES):
            if not update % _TARGET_AGE:
                target = copy.deepcopy(network).requires_grad_(False)
            batch = replay[random.integers(len(replay), size=_BATCH)]
            actions, rewards, before, after = torch.split(batch, [1, 1, FEATURES, FEATURES], dim=1)
            td_target = rewards + DISCOUNT * target(after).amax(dim=1, keepdim=True)
            loss = functional.mse_loss(network(before).gather(1, actions.long()), td_target)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
    outputs = torch.column_stack([last.weight, last.bias])
    hidden = torch.vstack([first.weight.T, first.bias])
    return Deep(hidden=hidden.tolist(), output=(outputs[1] - outputs[0]).tolist())
