"""What the commands that run a model share."""

from collections.abc import Iterator
from contextlib import contextmanager

from plait.cli.terminal import stage_bars
from plait.engines.allocator import reuse_memory
from plait.types.progress import OnProgress


@contextmanager
def running_models() -> Iterator[OnProgress]:
    """Set up the process's memory for Whisper, and yield the callback that draws progress."""
    reuse_memory()
    with stage_bars() as on_progress:
        yield on_progress
