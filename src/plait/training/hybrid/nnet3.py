"""The nnet3 training loop: parallel jobs on their own examples, with model averaging."""

import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from pydantic import BaseModel

from plait.errors import PlaitError
from plait.files import read_text, write_text
from plait.training.corpus import POOLED_UNTIL
from plait.training.hybrid.runner import StageRunner
from plait.training.hybrid.shards import Shard

_FINAL_RATE = 0.05  # of the first
_AVERAGED_FROM = 0.85  # the networks from here on are averaged into the final one


@dataclass(frozen=True)
class Nnet3Schedule:
    """Training ends with the epochs or the seconds, whichever comes first."""

    epochs: float
    seconds: float
    learning_rate: float
    dropout: float  # at its peak, half-way
    seed: int


class _Nnet3State(BaseModel):
    done: float = 0.0
    round: int = 0
    taken: int = 0  # shards
    epochs: float = 0.0
    averaged: int = 0


# Takes the job's network, its examples and a seed. It replaces the network.
JobUpdate = Callable[[str, bytes, int], object]


def train(
    runner: StageRunner,
    step: str,
    source: str,
    shards: Sequence[Shard],
    schedule: Nnet3Schedule,
    update: JobUpdate,
) -> float:
    """Train from `0.raw` and `examples` in `source` to the step's `averaged.raw`.

    Returns the epochs made.
    """
    kaldi, path = runner.kaldi, runner.folder / step / "position.json"
    state = _Nnet3State.model_validate_json(read_text(path)) if path.exists() else _Nnet3State()
    epoch = sum(shard.minutes * (shard.weight or 1) for shard in shards)
    # Where there are pools, a job takes two shards, so that it does not drift towards one corpus.
    each = 1 + any(shard.weight for shard in shards)
    # Many jobs on little speech would leave too few iterations.
    jobs = max(1, min(runner.jobs, len(shards) // each, 2 + len(shards) // 10))
    order = islice(_endless(shards, schedule.seed), state.taken, None)
    pace = (1 - state.done) / max(schedule.seconds, 1e-3)

    def job(number: int) -> str:
        name = f"{step}/job.{number}"
        kaldi.run(f"nnet3-copy --learning-rate={rate} --edits-config={edits} {current} {name}")
        examples = b"".join(kaldi.read(f"{source}/examples.{s}") for s in taken[number::jobs])
        update(name, examples, schedule.seed + state.round * jobs + number)
        return name

    while state.done < 1:
        started, current = time.monotonic(), f"{step if state.round else source}/{state.round}.raw"
        taken: list[Shard] = []
        while len(taken) < jobs * each:
            shard, state.taken = next(order), state.taken + 1
            taken += [shard] * (state.done < POOLED_UNTIL or not shard.weight)
        # Averaging divides each job's progress among all of them.
        rate = f"{schedule.learning_rate * _FINAL_RATE**state.done * jobs:.8f}"
        dropout = schedule.dropout * max(0, min(state.done / 0.3 - 2 / 3, 2 - 2 * state.done))
        edits = kaldi.write(
            f"{step}/edits", f"set-dropout-proportion name=* proportion={dropout}\n"
        )
        # At first the jobs' networks part ways too far to be averaged.
        names = runner.each(range(jobs if state.round else 1), job)
        following = f"{step}/{state.round + 1}.raw"
        kaldi.run(f"nnet3-average {' '.join(names)} {following}")
        if re.search(rb"rms=-?(nan|inf)", kaldi.run(f"nnet3-info {following}")):
            raise PlaitError(
                f"{kaldi.stage}: the network's weights ran away; lower --learning-rate"
            )
        epochs = sum(shard.minutes for shard in taken) / epoch
        state.done += max(epochs / schedule.epochs, (time.monotonic() - started) * pace)
        state.round, state.epochs = state.round + 1, state.epochs + epochs
        state.averaged += state.done >= _AVERAGED_FROM
        write_text(path, state.model_dump_json())
        runner.save()
        runner.progress(min(1, state.done))
        if state.averaged < 2 and state.round > 1:
            runner.remove(current)
    last = (f"{step}/{state.round - back}.raw" for back in range(state.averaged))
    edits = kaldi.write(f"{step}/edits", "set-dropout-proportion name=* proportion=0\n")
    kaldi.run(
        f"nnet3-average {' '.join(last)} -",
        f"nnet3-copy --edits-config={edits} - {step}/averaged.raw",
    )
    return state.epochs


def context(runner: StageRunner, network: str) -> tuple[int, int]:
    """Return the frames that the network needs to the left and to the right."""
    text = runner.kaldi.run(f"nnet3-info {network}").decode()
    left, right = re.findall(r"(?:left|right)-context: (\d+)", text)
    return int(left), int(right)


def _endless(shards: Sequence[Shard], seed: int) -> Iterator[Shard]:
    generator = random.Random(seed)
    while True:
        epoch = [s for s in shards for _ in range(int((s.weight or 1) + generator.random()))]
        yield from generator.sample(epoch, len(epoch))
