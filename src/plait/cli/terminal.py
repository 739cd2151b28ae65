"""What the terminal shows: messages, tables and progress."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text

from plait.errors import FileError
from plait.files import encoded
from plait.types.progress import OnProgress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey. In JSON they mean the same."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded(text).decode())


@contextmanager
def _writing_results() -> Iterator[None]:
    if not sys.stdout:
        raise FileError("standard output: it is closed")
    try:
        yield
    except BrokenPipeError:  # the reader has seen enough, which is no error to report
        raise
    except OSError as error:
        # What is still buffered is dropped, or Python would try it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise FileError(f"standard output: {error.strerror}") from error


class _Console(Console):
    def print(self, *objects: Any, **options: Any) -> None:
        # A terminal that has gone must not stop the saving that follows a message.
        with suppress(OSError) if self.stderr else _writing_results():
            super().print(*objects, **options)

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        """All text passes through here, before the console adds escape codes of its own."""
        for segment in super().render(renderable, options):
            yield segment if segment.control else segment._replace(text=printable(segment.text))


def console(*, stderr: bool) -> Console:
    """Names and transcripts are text, never markup."""
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


messages = console(stderr=True)


def emit(result: str, end: str = "\n") -> None:
    """Write a result to standard output."""
    emit_all([result + end])


def emit_all(pieces: Iterable[str]) -> None:
    with _writing_results():
        sys.stdout.writelines(map(printable, pieces))
        sys.stdout.flush()


def emit_bytes(content: bytes) -> None:
    with _writing_results():
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def show(*sections: object) -> None:
    """Write tables and sentences to standard output, each on lines of its own."""
    console(stderr=False).print(*sections, sep="\n")


def emit_json(result: object) -> None:
    emit(json.dumps(result, ensure_ascii=False))


def complain(message: str) -> None:
    for line in message.splitlines():
        messages.print(f"plait: {line}", style="red")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A heading that starts with `>` has its column aligned to the right."""
    columns = (Column(h.lstrip(">"), justify="right" if h[:1] == ">" else "left") for h in headings)
    built = Table(*columns, box=box.SIMPLE, show_edge=False, pad_edge=False, caption=" ")
    for row in rows:
        built.add_row(*(Text(str(cell)) for cell in row))
    return built


class _MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            messages.print(record.getMessage(), style="dim")
        elif record.levelno < logging.ERROR:
            messages.print(f"plait: {record.getMessage()}", style="yellow")
        else:
            complain(record.getMessage())


@contextmanager
def showing_messages() -> Iterator[None]:
    """Show on the terminal, and nowhere else, what the library logs."""
    logger = logging.getLogger("plait")
    logger.handlers, logger.propagate = [_MessageHandler()], False
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers, logger.propagate = [], True
        logger.setLevel(logging.NOTSET)


@contextmanager
def stage_bars() -> Iterator[OnProgress]:
    """Yield a progress callback that draws a bar for the current stage, until that is done."""
    label = TextColumn("{task.description}", markup=False)
    progress = Progress(
        *(label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()),
        console=messages,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task = progress.add_task("", total=1)

    def on_progress(stage: str, fraction: float) -> None:
        if stage != progress.tasks[0].description:
            progress.reset(task, description=stage)
        progress.update(task, completed=fraction)
        if messages.is_terminal and (fraction < 1) != progress.live.is_started:
            (progress.start if fraction < 1 else progress.stop)()

    try:
        yield on_progress
    finally:
        if progress.live.is_started:
            progress.stop()
