"""Spread recordings over a pool of Ray actors, each with its own model.

Workers only send transcripts back, and the caller writes them. So Ray can give a dead worker's
recordings to another, and nothing is written twice.
"""

import logging
import pickle
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from plait.batch.connecting import Node, check_nodes, connected, first_line
from plait.batch.runs import Outcome, outcomes
from plait.batch.setup import Setup
from plait.corpus.manifest import Utterance
from plait.engines import Recognizer, allocator
from plait.errors import ClusterError, ModelError, PlaitError
from plait.pipeline.api import Device, load_model
from plait.pipeline.progress import Options
from plait.translation import Translator
from plait.translation.tags import language_tag

# A task holds enough short recordings to fill batches, or a long one alone.
_GROUP_SIZE, _GROUP_BYTES = 24, 4_000_000
_MAX_THREADS = 4
_TRIES = 3
_LOST = "its worker failed or died at each try; run it without --ray to see why"

_Group = list[tuple[int, Utterance]]


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: int = 0  # at most; 0 takes all that there is room for

    def outcomes(
        self, recordings: Sequence[Utterance], setup: Setup, *, in_order: bool = False
    ) -> Generator[tuple[int, Outcome]]:
        """One for each recording, with its index."""
        if not recordings:
            return
        setup, left = _with_translator(setup.absolute()), dict(enumerate(recordings))
        with connected(self.address) as nodes:
            check_nodes(nodes, [*setup.files, *(_path(own).absolute() for own in recordings)])
            pool = Pool.on(nodes, setup, self.workers)
            # A recording that kills its worker takes its group along, so those get a turn alone.
            for size in (min(_GROUP_SIZE, -(-len(left) // pool.size)), 1):
                groups = list(_groups(list(left.items()), size))
                for index, outcome in _map(groups, setup, pool, in_order) if groups else ():
                    yield index, _as_given(outcome, _path(left.pop(index)))
        for index, recording in left.items():
            yield index, Outcome(failure=f"{recording.path}: {_LOST}")


@dataclass(frozen=True)
class Pool:
    size: int
    threads: int
    gpus: int  # for each worker

    @classmethod
    def on(cls, nodes: Sequence[Node], setup: Setup, most: int = 0) -> "Pool":
        """A worker for each GPU, or else for every few cores."""
        own = [(int(n["Resources"]["CPU"]), int(n["Resources"].get("GPU", 0))) for n in nodes]
        uses_gpus = setup.device != Device.CPU and any(gpus for _, gpus in own)
        shares = (cpus // gpus for cpus, gpus in own if gpus) if uses_gpus else ()
        share = min(shares, default=min(cpus for cpus, _ in own) // 2)
        threads = setup.threads or max(1, min(_MAX_THREADS, share))
        size = sum(min(cpus // threads, gpus if uses_gpus else cpus) for cpus, gpus in own)
        if not size:
            raise ClusterError(f"no Ray node has room for a worker with --threads {threads}")
        return cls(min(size, most or size), threads, int(uses_gpus))


class Tries:
    """An actor that outlives the workers. Ray Data would retry a deadly task without end."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def count(self, group: int) -> int:
        self._counts[group] += 1
        return self._counts[group]


class Worker:
    """A row holds a pickle, which is how Ray itself sends objects between a run's processes."""

    def __init__(self, setup: Setup, tries: Any) -> None:
        self._setup = setup
        self._tries = tries
        self._translator_error: ModelError | None = None

    def __call__(self, row: dict[str, Any]) -> dict[str, bytes]:
        import ray

        indices, recordings = zip(*pickle.loads(row["group"]), strict=True)
        if ray.get(self._tries.count.remote(indices[0])) > _TRIES:
            return {"result": pickle.dumps([])}
        try:
            results = [
                self._explained(recording, outcome)
                for recording, outcome in outcomes(recordings, *self._loaded)
            ]
            return {"result": pickle.dumps(list(zip(indices, results, strict=True)))}
        except PlaitError as error:  # of the settings or the model, so it ends the run
            return {"result": pickle.dumps(error)}

    @cached_property
    def _loaded(self) -> tuple[Recognizer, Options, Translator | None]:
        from plait.pipeline.translators import Translators

        setup, translator = self._setup, None
        load = partial(load_model, device=setup.device, threads=setup.threads)
        recognizer = load(setup.model)
        if setup.translate_to:
            translators = Translators(setup.translator, lambda: recognizer, load, setup.threads)
            try:
                translator = translators.to(setup.translate_to, setup.chinese)
            except ModelError as error:  # the transcript is kept, and counts as unfinished
                self._translator_error = error
        return recognizer, setup.options(), translator

    def _explained(self, recording: Utterance, outcome: Outcome) -> Outcome:
        if outcome.failure or not self._translator_error:
            return outcome
        failure = f"{recording.path}: transcribed, but not translated: {self._translator_error}"
        return replace(outcome, failure=failure)


def _with_translator(setup: Setup) -> Setup:
    """Choose here, where the user is told. A key that only a node has must not send any text."""
    if not setup.translate_to:
        return setup
    from plait.pipeline.translators import GOOGLE, announce_google, choose

    name = choose(setup.translator, language_tag(setup.translate_to))
    if name == GOOGLE:
        announce_google()
    return replace(setup, translator=name)


def _map(
    groups: list[_Group], setup: Setup, pool: Pool, in_order: bool
) -> Iterator[tuple[int, Outcome]]:
    import ray.data

    logging.getLogger("ray.data").handlers = [logging.NullHandler()]
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = False
    context.max_errored_blocks = -1
    context.execution_no_progress_timeout_s = -1  # one recording may take hours
    context.execution_options.preserve_order = in_order
    tries = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(Tries).remote()
    rows = [{"group": pickle.dumps(group)} for group in groups]
    results = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        Worker,
        fn_constructor_args=[replace(setup, threads=pool.threads), tries],
        compute=ray.data.ActorPoolStrategy(
            size=min(pool.size, len(rows)), max_tasks_in_flight_per_actor=1
        ),
        num_cpus=pool.threads,
        num_gpus=pool.gpus,
        runtime_env={"env_vars": allocator.ENVIRONMENT},
    )
    try:
        for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
            for result in map(pickle.loads, batch["result"]):
                if isinstance(result, PlaitError):
                    raise result
                yield from result
    except ray.exceptions.RayError as error:
        raise ClusterError(f"Ray failed: {first_line(error)}") from error


def _groups(recordings: _Group, size: int) -> Iterator[_Group]:
    group: _Group = []
    weight = 0
    for index, own in recordings:
        group.append((index, replace(own, path=_path(own).absolute())))
        with suppress(OSError):
            weight += 0 if own.end else _path(own).stat().st_size
        if len(group) == size or weight > _GROUP_BYTES:
            yield group
            group, weight = [], 0
    if group:
        yield group


def _as_given(outcome: Outcome, path: Path) -> Outcome:
    """With the audio's path as the user wrote it."""
    transcript = outcome.transcript and replace(outcome.transcript, audio=path)
    failure = outcome.failure and outcome.failure.replace(str(path.absolute()), str(path))
    return Outcome(transcript, failure)


def _path(recording: Utterance) -> Path:
    assert recording.path
    return recording.path
