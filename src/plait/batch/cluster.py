"""Spread recordings over a pool of Ray actors, each with its own model.

Workers only send transcripts back, and the caller writes them. So a dead worker's recordings can
be given to another, and nothing is written twice.
"""

from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from plait.batch.connecting import Node, check_address, check_nodes, connected, first_line
from plait.batch.identity import input_files
from plait.batch.result import Result
from plait.batch.runs import results_of
from plait.engines import allocator
from plait.engines.loading import ENGINES
from plait.errors import ClusterError, PlaitError, UsageError
from plait.files import is_stream
from plait.options import Device, Options
from plait.pipeline.loading import absolute_name, folder_named, load_model
from plait.pipeline.transcriber import Transcriber
from plait.translation.tags import language_tag
from plait.types.utterance import Utterance

# A task holds enough short recordings to fill batches, or a long one alone.
_GROUP_SIZE, _GROUP_BYTES = 24, 4_000_000
_MAX_THREADS = 4
_TRIES = 3
_LOST = "its worker failed or died at each try; run it without --ray to see why"

_Group = tuple[int, ...]  # indices of recordings


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: int = 0  # at most; 0 takes all that there is room for

    @classmethod
    def at(
        cls, address: str | None, workers: int, transcriber: Transcriber, inputs: Iterable[Path]
    ) -> "Cluster | None":
        """The cluster that `--ray` names, if any, once it is known to be reachable."""
        if address is None:
            if workers:
                raise UsageError("--workers needs --ray")
            return None
        if transcriber.was_given_recognizer:
            raise UsageError("Ray's workers load their own models; give the model's name")
        check_address(address)
        if pipe := next(filter(is_stream, inputs), None):
            raise UsageError(f"{pipe}: Ray's workers cannot read a pipe; give a file")
        return cls(address, workers)

    def results(
        self, recordings: Sequence[Utterance], options: Options, *, in_order: bool = False
    ) -> Generator[tuple[int, Result]]:
        """One for each recording, with its index."""
        if not recordings:
            return
        options = _for_workers(options)
        with connected(self.address) as nodes:
            sent = [
                replace(recording, path=_path(recording).absolute()) for recording in recordings
            ]
            check_nodes(nodes, [*input_files(options), *map(_path, sent)])
            results = _map(sent, options, WorkerPool.on(nodes, options, self.workers))
            for index, result in _in_order(results) if in_order else results:
                yield index, _as_given(result, _path(recordings[index]))


@dataclass(frozen=True)
class WorkerPool:
    size: int
    threads: int
    gpus: int  # for each worker

    @classmethod
    def on(cls, nodes: Sequence[Node], options: Options, most: int = 0) -> "WorkerPool":
        """A worker for each GPU, or else for every few cores."""
        sizes = [(int(n["Resources"]["CPU"]), int(n["Resources"].get("GPU", 0))) for n in nodes]
        uses_gpus = options.device != Device.CPU and any(gpus for _, gpus in sizes)
        shares = (cpus // gpus for cpus, gpus in sizes if gpus) if uses_gpus else ()
        share = min(shares, default=min(cpus for cpus, _ in sizes) // 2)
        threads = options.threads or max(1, min(_MAX_THREADS, share))
        size = sum(min(cpus // threads, gpus if uses_gpus else cpus) for cpus, gpus in sizes)
        if not size:
            raise ClusterError(f"no Ray node has room for a worker with --threads {threads}")
        return cls(min(size, most or size), threads, int(uses_gpus))


class Worker:
    def __init__(self, options: Options) -> None:
        self._options = options

    def transcribe(self, recordings: Sequence[Utterance]) -> list[Result] | PlaitError:
        """An error of the options or the model ends the run."""
        if not recordings:
            return []
        try:
            self._transcriber.try_translator()
            return [self._explained(r) for r in results_of(recordings, self._transcriber)]
        except PlaitError as error:
            return error

    @cached_property
    def _transcriber(self) -> Transcriber:
        return Transcriber(options=self._options)

    def _explained(self, result: Result) -> Result:
        if result.error or not (cause := self._transcriber.translator_error):
            return result
        return replace(result, error=f"{result.name}: transcribed, but not translated: {cause}")


def _for_workers(options: Options) -> Options:
    """With paths that hold in any working directory, and with the translator chosen.

    That is done here, where the user is told. A key that only a node has must not send any text.
    """
    if options.model.lower().startswith(ENGINES["remote"].prefixes):
        load_model(options.model)  # which sends nothing, but says if audio will leave the machine
    translator = options.translator
    if options.translate_to:
        from plait.pipeline.translators import GOOGLE, announce_google, choose

        if (translator := choose(translator, language_tag(options.translate_to))) == GOOGLE:
            announce_google()
    return replace(
        options,
        model=absolute_name(options.model),
        translator=translator and str(folder_named(translator) or translator),
        tagger=options.tagger and options.tagger.absolute(),
        lm=options.lm and options.lm.absolute(),
    )


def _map(
    recordings: Sequence[Utterance], options: Options, pool: WorkerPool
) -> Iterator[tuple[int, Result]]:
    """A worker gets recordings only once it has answered for none, as its node may be busy."""
    import ray

    environment = {"env_vars": allocator.ENVIRONMENT}
    actor: Any = ray.remote(num_cpus=pool.threads, num_gpus=pool.gpus, runtime_env=environment)(
        Worker
    )
    waiting = deque(_groups(recordings, min(_GROUP_SIZE, -(-len(recordings) // pool.size))))
    running: dict[Any, tuple[Any, _Group]] = {}
    idle: list[Any] = []
    failures: Counter[_Group] = Counter()

    def give(worker: Any, group: _Group) -> None:
        running[worker.transcribe.remote([recordings[index] for index in group])] = worker, group

    def start_worker() -> None:
        give(actor.remote(replace(options, threads=pool.threads)), ())

    for _ in range(min(pool.size, len(waiting))):
        start_worker()
    while waiting or any(group for _, group in running.values()):
        [task], _ = ray.wait(list(running))
        worker, group = running.pop(task)
        try:
            results = ray.get(task)
        except ray.exceptions.RayError as error:
            failures[group] += 1
            if not group and failures[group] > _TRIES * pool.size:
                raise ClusterError(f"Ray failed: {first_line(error)}") from error
            if len(group) == 1 and failures[group] == _TRIES:
                path = recordings[group[0]].path
                yield group[0], Result(str(path), error=f"{path}: {_LOST}")
            else:  # a recording that kills its worker takes its group along, so each goes alone
                waiting.extendleft((index,) for index in reversed(group))
            ray.kill(worker)
            start_worker()
        else:
            yield from zip(group, _unless_error(results), strict=True)
            idle.append(worker)
        while idle and waiting:
            give(idle.pop(), waiting.popleft())


def _unless_error(results: list[Result] | PlaitError) -> list[Result]:
    if isinstance(results, PlaitError):
        raise results
    return results


def _groups(recordings: Sequence[Utterance], size: int) -> Iterator[_Group]:
    first = weight = 0
    for end, recording in enumerate(recordings, start=1):
        with suppress(OSError):
            weight += 0 if recording.end else _path(recording).stat().st_size
        if end - first == size or weight > _GROUP_BYTES or end == len(recordings):
            yield tuple(range(first, end))
            first, weight = end, 0


def _in_order(results: Iterable[tuple[int, Result]]) -> Iterator[tuple[int, Result]]:
    early: dict[int, Result] = {}
    due = 0
    for index, result in results:
        early[index] = result
        while due in early:
            yield due, early.pop(due)
            due += 1


def _as_given(result: Result, path: Path) -> Result:
    """With the audio's path as the user wrote it."""
    transcript = result.transcript and replace(result.transcript, audio=path)
    error = result.error and result.error.replace(str(path.absolute()), str(path))
    return Result(str(path), transcript, error)


def _path(recording: Utterance) -> Path:
    assert recording.path
    return recording.path
