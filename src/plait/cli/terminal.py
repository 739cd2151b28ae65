"""What the terminal shows: messages, tables and progress."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text


def console(*, stderr: bool) -> Console:
    """Names and transcripts are text, never markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


messages = console(stderr=True)


def complain(message: str) -> None:
    for line in message.splitlines():
        messages.print(f"plait: {line}", style="red")


def some(ids: Sequence[str]) -> str:
    return ", ".join(ids[:5]) + (f" and {len(ids) - 5} more" if len(ids) > 5 else "")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A heading that starts with `>` has its column aligned to the right."""
    columns = (Column(h.lstrip(">"), justify="right" if h[:1] == ">" else "left") for h in headings)
    built = Table(*columns, box=box.SIMPLE, show_edge=False, pad_edge=False, caption=" ")
    for row in rows:
        built.add_row(*(Text(str(cell)) for cell in row))
    return built


class WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        messages.print(f"plait: {record.getMessage()}", style="yellow")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float | None], None]]:
    """Yield a function that takes the fraction done. The bar appears on its first call."""
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=messages,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task = progress.add_task(label, total=None)

    def update(fraction: float | None) -> None:
        if fraction is not None:
            progress.update(task, total=1, completed=fraction)
        if messages.is_terminal:
            progress.start()

    try:
        yield update
    finally:
        if progress.live.is_started:
            progress.stop()


@contextmanager
def stage_bars() -> Iterator[Callable[[str, float], None]]:
    """Yield a function that takes a stage's name and the fraction done. Each gets its own bar."""
    with ExitStack() as stack:
        bars: dict[str, Callable[[float], None]] = {}

        def on_progress(stage: str, fraction: float) -> None:
            if stage not in bars:
                stack.close()
                bars.clear()
                bars[stage] = stack.enter_context(progress_bar(stage))
            bars[stage](fraction)

        yield on_progress
