"""plait train"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli.options import typed
from plait.cli.reports import print_report
from plait.cli.settings import with_settings
from plait.cli.terminal import messages, stage_bars
from plait.training import api
from plait.types.progress import OnProgress, ignore_progress


@with_settings(api.AllTrainingSettings, without=["manifest"])
def train(
    context: typer.Context,
    manifest: Annotated[
        list[Path],
        typer.Argument(
            help="Tables with id, path and text columns. A later one corrects the rest."
        ),
    ],
    **settings: Any,
) -> None:
    """Train a recognizer on transcribed speech. The same command resumes an interrupted run."""
    output = settings["output"]
    with _showing_progress() as on_progress:
        report = api.train(manifest, on_progress=on_progress, **typed(context, settings))
    if report:
        print_report(report)
        minutes = f"{report.minutes:.1f} minutes"
        messages.print(f"Wrote {output} in {minutes}; use it with --model {output}")


class _RunLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else None
        messages.print(record.getMessage(), style=style)


@contextmanager
def _showing_progress() -> Iterator[OnProgress]:
    """Show the run's log and progress bars. Of several processes, only the first does."""
    log, is_first = logging.getLogger("plait.training"), os.environ.get("RANK", "0") == "0"
    log.handlers, log.propagate = [_RunLog()], False
    log.setLevel(logging.INFO if is_first else logging.ERROR)
    try:
        with stage_bars() as on_progress:
            yield on_progress if is_first else ignore_progress
    finally:
        log.handlers, log.propagate = [], True
        log.setLevel(logging.NOTSET)
