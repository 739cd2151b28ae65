"""Split the training speech into shards, the unit of parallel work and of memory."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus, minutes

_SHARD_MINUTES = 6.0
_MIN_SHARDS = 2


@dataclass(frozen=True)
class Shard:
    """One job's share of a corpus. Its files end in its number."""

    number: int
    clips: dict[int, Clip]  # by the numbers that Kaldi knows them by
    weight: float | None  # of its pool; none in the main manifest

    @property
    def minutes(self) -> float:
        return minutes(list(self.clips.values()))

    def __str__(self) -> str:
        return str(self.number)


def make_shards(corpus: TrainingCorpus, seed: int) -> list[Shard]:
    """Return shards in an order in which any start is a fair sample, on any machine alike."""
    generator, placed, first = random.Random(seed), [], 0
    for clips, weight in [(corpus.main, None), *corpus.pools]:
        numbered = list(enumerate(generator.sample(clips, len(clips)), first))
        count = min(len(clips), max(_MIN_SHARDS, round(minutes(clips) / _SHARD_MINUTES)))
        placed += [(n / count, dict(numbered[n::count]), weight) for n in range(count)]
        first += len(clips)
    placed.sort(key=lambda placement: placement[0])
    return [Shard(number, clips, weight) for number, (_, clips, weight) in enumerate(placed)]


def first_minutes(shards: Sequence[Shard], limit: float) -> list[Shard]:
    count = round(len(shards) * limit / sum(shard.minutes for shard in shards))
    return list(shards[: max(_MIN_SHARDS, count)])
