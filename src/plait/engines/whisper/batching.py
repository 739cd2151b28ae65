"""Let many spans share each beam search.

A step of Whisper's decoder spends most of its time reading the weights, however few hypotheses
it has. So the code that works on a span is a generator: it yields the decodes that it needs next,
and is sent their results once the other spans have asked for theirs.
"""

from collections.abc import Generator, Sequence
from itertools import islice
from typing import Any, TypeVar

from plait.engines.whisper.model import Decode, Request, WhisperModel

_Result = TypeVar("_Result")
Task = Generator[list[Request], list[list[Decode]], _Result]


def together(tasks: Sequence[Task[_Result]]) -> Task[list[_Result]]:
    """One task that asks, in each round, for all that the unfinished ones need."""
    results: dict[int, _Result] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(tasks)))  # None starts a generator
    while True:
        asked = {}
        for index, answer in answers.items():
            try:
                asked[index] = tasks[index].send(answer)
            except StopIteration as end:
                results[index] = end.value
        if not asked:
            return [results[index] for index in range(len(tasks))]
        given = iter((yield [request for own in asked.values() for request in own]))
        answers = {index: list(islice(given, len(own))) for index, own in asked.items()}


def run(task: Task[_Result], model: WhisperModel) -> _Result:
    try:
        requests = next(task)
        while True:
            requests = task.send(model.decode(requests))
    except StopIteration as end:
        result: _Result = end.value
        return result
