"""What all stages work with: Kaldi, the speech in shards, and a record of what is done."""

import random
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from plait.engines.hybrid.kaldi import Kaldi
from plait.engines.hybrid.phones import PhoneTable
from plait.errors import FileError
from plait.files import read_text, write_text
from plait.training.clips import Clip
from plait.training.corpus import Corpus, minutes
from plait.training.settings import Watcher
from plait.training.workspace import Workspace

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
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


def deal(corpus: Corpus, seed: int) -> list[Shard]:
    """In an order in which any start is a fair sample. They do not depend on the machine."""
    generator, placed, first = random.Random(seed), [], 0
    for clips, weight in [(corpus.main, None), *corpus.pools]:
        numbered = list(enumerate(generator.sample(clips, len(clips)), first))
        count = min(len(clips), max(_MIN_SHARDS, round(minutes(clips) / _SHARD_MINUTES)))
        placed += [(n / count, dict(numbered[n::count]), weight) for n in range(count)]
        first += len(clips)
    placed.sort(key=lambda own: own[0])
    return [Shard(number, clips, weight) for number, (_, clips, weight) in enumerate(placed)]


def first_minutes(shards: Sequence[Shard], limit: float) -> list[Shard]:
    count = round(len(shards) * limit / sum(shard.minutes for shard in shards))
    return list(shards[: max(_MIN_SHARDS, count)])


class Record(BaseModel):
    """The checkpoint: the steps that are done, with the settings that each was made with."""

    steps: dict[str, str] = {}
    seconds: dict[str, float] = {}
    spent: float = 0.0  # by earlier attempts too
    work: float | None = None  # the first budget, in minutes times cores


class Bench:
    def __init__(
        self, workspace: Workspace, corpus: Corpus, watcher: Watcher, jobs: int, started: float
    ) -> None:
        self.folder, self.corpus, self.watcher, self.jobs = workspace.folder, corpus, watcher, jobs
        self.kaldi = Kaldi(
            self.folder, "resuming", self.folder / "logs/resuming.log", logs_all=True
        )
        self.table = PhoneTable(())
        self._path, self.record = workspace.checkpoint, Record()
        try:
            if self._path.exists():
                self.record = Record.model_validate_json(read_text(self._path))
        except ValidationError as error:
            message = "cannot be resumed from; delete it to start afresh"
            raise FileError(f"{self._path}: {message}") from error
        self._reached: set[str] = set()
        self._origin = started - self.record.spent

    @property
    def spent(self) -> float:
        return time.monotonic() - self._origin

    def step(
        self,
        name: str,
        work: Callable[[], object],
        key: object = "",
        *,
        resumes: bool = False,
        is_leaf: bool = False,
    ) -> None:
        """Do the work in a folder of that name, unless it is done.

        The steps after it then have to be done again, unless it is a leaf that none depends on.
        """
        record, begun = self.record, f"begun {key}"
        self._reached.add(name)
        if record.steps.get(name) == str(key):
            return
        if not is_leaf:
            record.steps = {own: done for own, done in record.steps.items() if own in self._reached}
        if not (resumes and record.steps.get(name) == begun):
            shutil.rmtree(self.folder / name, ignore_errors=True)
            record.seconds[name] = 0.0
        (self.folder / name).mkdir(exist_ok=True)
        self.kaldi = replace(
            self.kaldi, stage=f"stage {name}", log=self.folder / f"logs/{name}.log"
        )
        record.steps[name], self._name, self._since = begun, name, time.monotonic()
        self.save()
        self.progress(0)
        work()
        record.steps[name] = str(key)
        self.save()

    def save(self) -> None:
        now = time.monotonic()
        self.record.seconds[self._name] += now - self._since
        self.record.spent, self._since = self.spent, now
        write_text(self._path, self.record.model_dump_json())

    def progress(self, fraction: float) -> None:
        self.watcher.progress(f"Stage {self._name}", fraction)

    def each(self, items: Iterable[_Item], work: Callable[[_Item], _Result]) -> list[_Result]:
        pool = ThreadPoolExecutor(self.jobs)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)

    def copy(self, source: str, target: str) -> None:
        shutil.copyfile(self.folder / source, self.folder / target)

    def remove(self, pattern: str) -> None:
        for path in self.folder.glob(pattern):
            path.unlink()
