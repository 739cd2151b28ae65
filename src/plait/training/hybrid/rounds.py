"""Train a network in rounds: each job takes its own examples, and their networks are averaged."""

import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

from pydantic import BaseModel

from plait.errors import PlaitError
from plait.files import read_text, write_text
from plait.training.hybrid.bench import Bench, Shard

_LAST_STAGE = 0.75  # after this share of the schedule, the main manifest alone
_FINAL_RATE = 0.05  # of the first
_AVERAGED_FROM = 0.85  # the networks from here on are averaged into the final one


@dataclass(frozen=True)
class Schedule:
    """It ends with the epochs or the seconds, whichever comes first."""

    epochs: float
    seconds: float
    learning_rate: float
    dropout: float  # at its peak, half-way
    seed: int


class _Position(BaseModel):
    done: float = 0.0
    round: int = 0
    taken: int = 0  # shards
    epochs: float = 0.0
    averaged: int = 0


# Takes the job's network, its examples and a seed. It replaces the network.
Update = Callable[[str, bytes, int], object]


def train(
    bench: Bench,
    step: str,
    source: str,
    shards: Sequence[Shard],
    schedule: Schedule,
    update: Update,
) -> float:
    """From `0.raw` and `examples` in `source` to the step's `averaged.raw`.

    Returns the epochs made.
    """
    kaldi, path = bench.kaldi, bench.folder / step / "position.json"
    at = _Position.model_validate_json(read_text(path)) if path.exists() else _Position()
    epoch = sum(shard.minutes * (shard.weight or 1) for shard in shards)
    # Where there are pools, a job takes two shards, so that it does not drift towards one corpus.
    each = 1 + any(shard.weight for shard in shards)
    # Many jobs on little speech would leave too few rounds.
    jobs = max(1, min(bench.jobs, len(shards) // each, 2 + len(shards) // 10))
    order = islice(_endless(shards, schedule.seed), at.taken, None)
    pace = (1 - at.done) / max(schedule.seconds, 1e-3)

    def job(number: int) -> str:
        name = f"{step}/job.{number}"
        kaldi.run(f"nnet3-copy --learning-rate={rate} --edits-config={edits} {current} {name}")
        examples = b"".join(kaldi.read(f"{source}/examples.{own}") for own in taken[number::jobs])
        update(name, examples, schedule.seed + at.round * jobs + number)
        return name

    while at.done < 1:
        started, current = time.monotonic(), f"{step if at.round else source}/{at.round}.raw"
        taken: list[Shard] = []
        while len(taken) < jobs * each:
            shard, at.taken = next(order), at.taken + 1
            taken += [shard] * (at.done < _LAST_STAGE or not shard.weight)
        # Averaging divides each job's progress among all of them.
        rate = f"{schedule.learning_rate * _FINAL_RATE**at.done * jobs:.8f}"
        dropout = schedule.dropout * max(0, min(at.done / 0.3 - 2 / 3, 2 - 2 * at.done))
        edits = kaldi.write(
            f"{step}/edits", f"set-dropout-proportion name=* proportion={dropout}\n"
        )
        # At first the jobs' networks part ways too far to be averaged.
        names = bench.each(range(jobs if at.round else 1), job)
        following = f"{step}/{at.round + 1}.raw"
        kaldi.run(f"nnet3-average {' '.join(names)} {following}")
        if re.search(rb"rms=-?(nan|inf)", kaldi.run(f"nnet3-info {following}")):
            raise PlaitError(
                f"{kaldi.stage}: the network's weights ran away; lower --learning-rate"
            )
        heard = sum(shard.minutes for shard in taken) / epoch
        at.done += max(heard / schedule.epochs, (time.monotonic() - started) * pace)
        at.round, at.epochs = at.round + 1, at.epochs + heard
        at.averaged += at.done >= _AVERAGED_FROM
        write_text(path, at.model_dump_json())
        bench.save()
        bench.progress(min(1, at.done))
        if at.averaged < 2 and at.round > 1:
            bench.remove(current)
    last = (f"{step}/{at.round - back}.raw" for back in range(at.averaged))
    edits = kaldi.write(f"{step}/edits", "set-dropout-proportion name=* proportion=0\n")
    kaldi.run(
        f"nnet3-average {' '.join(last)} -",
        f"nnet3-copy --edits-config={edits} - {step}/averaged.raw",
    )
    return at.epochs


def context(bench: Bench, network: str) -> tuple[int, int]:
    """The frames that it needs to the left and to the right."""
    text = bench.kaldi.run(f"nnet3-info {network}").decode()
    left, right = re.findall(r"(?:left|right)-context: (\d+)", text)
    return int(left), int(right)


def _endless(shards: Sequence[Shard], seed: int) -> Iterator[Shard]:
    generator = random.Random(seed)
    for _ in count():
        own = [s for s in shards for _ in range(int((s.weight or 1) + generator.random()))]
        yield from generator.sample(own, len(own))
