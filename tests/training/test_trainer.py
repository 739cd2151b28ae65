"""The trainer, with a task that has nothing of CTC: a small adapter on a frozen layer."""

import math
import time
from types import SimpleNamespace

import pytest

from plait.types.progress import ignore_progress

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("train_extra")]


def adapt(checkpoint, on_progress=ignore_progress, epochs=30, budget=math.inf):
    import torch
    from accelerate import Accelerator

    from plait.training.trainer import BatchLoss, Trainer, TrainerSchedule

    torch.manual_seed(0)
    frozen, adapter = torch.nn.Linear(4, 4).requires_grad_(False), torch.nn.Linear(4, 1)
    network, frames = torch.nn.Sequential(frozen, adapter), torch.randn(8, 5, 4)

    def loss(network, batch, state, random):
        inputs = frames[batch] + random.normal(0, 0.1)
        summed = (network(inputs) - inputs.sum(1, keepdim=True)).square().sum()
        return BatchLoss(summed, summed, len(inputs))

    task = SimpleNamespace(
        network=network,
        learning_rates=lambda: [(adapter, 0.2)],
        batches=lambda random, pooled: random.permutation(len(frames)).tolist(),
        seconds=lambda batch: 1.0,
        loss=loss,
        dev_cer=lambda seconds: 0.0,
    )
    corpus = SimpleNamespace(pools=[], epoch_seconds=len(frames))
    schedule = TrainerSchedule(epochs, budget, time.monotonic(), seed=0)
    trainer = Trainer(task, corpus, schedule, checkpoint, Accelerator(cpu=True))
    trainer.run(on_progress)
    return trainer.state, adapter.weight.tolist()


def test_it_learns_resumes_exactly_and_saves_only_what_it_trains(tmp_path, monkeypatch):
    from safetensors.torch import load_file

    state, weights = adapt(tmp_path / "whole")
    assert state.curve[-1].loss < state.curve[0].loss / 3
    assert {name[0] for name in load_file(tmp_path / "whole") if name != "position"} == {"1"}

    def interrupt(stage, fraction):
        if fraction > 0.1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("plait.training.trainer.SAVE_INTERVAL", -1)
        with pytest.raises(KeyboardInterrupt):
            adapt(tmp_path / "broken", interrupt)
    fractions = []
    assert adapt(tmp_path / "broken", lambda _, done: fractions.append(done))[1] == weights
    assert fractions[0] > 0.1


def test_the_clock_ends_a_run_that_has_epochs_left(tmp_path):
    state, _ = adapt(tmp_path / "checkpoint", epochs=1e9, budget=0.5)
    assert state.curve[-1].epochs < 1e6
    assert state.seconds >= 0.5 * 0.99
