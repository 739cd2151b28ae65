"""Report progress through a loop."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from plait.types.progress import OnProgress

_Item = TypeVar("_Item")


def tracked(
    items: Iterable[_Item], total: int, stage: str, on_progress: OnProgress
) -> Iterator[_Item]:
    for done, item in enumerate(items, 1):
        yield item
        on_progress(stage, done / total)
