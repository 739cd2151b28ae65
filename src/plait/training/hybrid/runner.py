"""The stage runner: it runs Kaldi's jobs in parallel, and skips the steps that are done."""

import shutil
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from plait.engines.hybrid.kaldi import Kaldi
from plait.engines.hybrid.phones import PhoneTable
from plait.errors import FileError
from plait.files import read_text, write_text
from plait.training.corpus import TrainingCorpus
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class CompletedSteps(BaseModel):
    """The checkpoint: the steps that are done, with the settings that each was made with."""

    steps: dict[str, str] = {}
    seconds: dict[str, float] = {}
    spent: float = 0.0  # by earlier attempts too
    work: float | None = None  # the first budget, in minutes times cores


class StageRunner:
    def __init__(
        self,
        workspace: Workspace,
        corpus: TrainingCorpus,
        on_progress: OnProgress,
        jobs: int,
        started: float,
    ) -> None:
        self.folder, self.corpus, self.jobs = workspace.folder, corpus, jobs
        self._on_progress = on_progress
        self.kaldi = Kaldi(
            self.folder, "resuming", self.folder / "logs/resuming.log", logs_all=True
        )
        self.table = PhoneTable(())
        self._path, self.record = workspace.checkpoint, CompletedSteps()
        try:
            if self._path.exists():
                self.record = CompletedSteps.model_validate_json(read_text(self._path))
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
            record.steps = {
                step: key for step, key in record.steps.items() if step in self._reached
            }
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
        self._on_progress(f"Stage {self._name}", fraction)

    def each(self, items: Iterable[_Item], work: Callable[[_Item], _Result]) -> list[_Result]:
        """Do the work for each item, as many at once as there are jobs."""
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
