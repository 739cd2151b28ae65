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


@contextmanager
def _showing_progress() -> Iterator[OnProgress]:
    """Of several processes, only the first shows its progress and its log."""
    if os.environ.get("RANK", "0") == "0":
        with stage_bars() as on_progress:
            yield on_progress
    else:
        logging.getLogger("plait").setLevel(logging.ERROR)
        yield ignore_progress
