"""plait train"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from plait.checkpoints.cache import MANIFEST
from plait.cli import options as shared
from plait.cli.terminal import console, messages, stage_bars, table
from plait.engines.loading import TRAINING_MODULES
from plait.errors import FileError, UsageError, require_extra
from plait.scoring.counts import Counts
from plait.scoring.summary import label, percent
from plait.text.languages import language_codes
from plait.training.ctc.settings import CPU_BASE, GPU_BASE, Augment, Pool, Settings

if TYPE_CHECKING:
    from plait.training.ctc.report import Report


class Engine(StrEnum):
    CTC = "ctc"


def train(
    manifest: Annotated[Path, typer.Argument(help="A table with id, path and text columns.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    languages: shared.Languages = None,
    dev: Annotated[
        Path | None, typer.Option(help="Held-out speech; else some is split off.")
    ] = None,
    engine: Annotated[Engine, typer.Option(case_sensitive=False)] = Engine.CTC,
    base: Annotated[
        str | None,
        typer.Option(help=f"A Whisper or wav2vec 2.0 model: {CPU_BASE}, or {GPU_BASE} on a GPU."),
    ] = None,
    max_minutes: Annotated[
        float | None, typer.Option(min=0.1, help="Fit the whole run into this.")
    ] = None,
    pool: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MANIFEST[:WEIGHT]", help="Other speech, left out of the last quarter."
        ),
    ] = None,
    text: Annotated[
        list[Path] | None, typer.Option(help="More text for the language model.")
    ] = None,
    epochs: Annotated[float | None, typer.Option(min=0.01, help="Passes over the speech.")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=1e-9, help="The encoder's, at its peak.")
    ] = None,
    batch_seconds: Annotated[float | None, typer.Option(min=1, help="Speech in a batch.")] = None,
    dropout: Annotated[float, typer.Option(min=0, max=0.9)] = Settings.dropout,
    freeze: Annotated[int | None, typer.Option(min=0, help="Lowest layers to leave alone.")] = None,
    augment: Annotated[str, typer.Option(help="Some of these, or none.")] = ",".join(Augment),
    seed: shared.Seed = 0,
    threads: Annotated[int, typer.Option(min=0, max=1024, help="CPU threads; 0 takes all.")] = 0,
    overwrite: shared.Overwrite = False,
) -> None:
    """Train a recognizer on transcribed speech. The same command resumes an interrupted run."""
    started = time.monotonic()
    if not (codes := language_codes(languages)):
        raise UsageError("name the languages, as in --languages qu,es")
    settings = Settings(
        manifest,
        codes,
        dev,
        tuple(map(_pool, pool or ())),
        tuple(text or ()),
        base,
        max_minutes,
        epochs,
        learning_rate,
        batch_seconds,
        dropout,
        freeze,
        _augmentations(augment),
        seed,
    )
    _check_output(output, overwrite=overwrite)
    require_extra("train", "training", TRAINING_MODULES)
    from plait.training.ctc import run

    with stage_bars() as on_progress:
        watcher = _Watcher(on_progress, is_first=os.environ.get("RANK", "0") == "0")
        report = run.train(settings, output, watcher, started, threads=threads, overwrite=overwrite)
    if report:
        _print(report)
        messages.print(
            f"Wrote {output} in {report.minutes:.1f} minutes; use it with --model {output}"
        )


@dataclass(frozen=True)
class _Watcher:
    on_progress: Callable[[str, float], None]
    is_first: bool  # of several processes

    def progress(self, stage: str, fraction: float) -> None:
        if self.is_first:
            self.on_progress(stage, fraction)

    def say(self, message: str) -> None:
        if self.is_first:
            messages.print(message)

    def warn(self, message: str) -> None:
        if self.is_first:
            messages.print(message, style="yellow")


def _pool(text: str) -> Pool:
    path, _, ending = text.rpartition(":")
    try:
        weight = float(ending) if path else None
    except ValueError:
        weight = None
    if weight is not None and not 0 < weight <= 100:
        raise UsageError(f"--pool {text}: a weight lies above 0, and up to 100")
    return Pool(Path(path), weight) if weight else Pool(Path(text))


def _augmentations(names: str) -> tuple[Augment, ...]:
    chosen = {name.strip().lower() for name in names.split(",")} - {"", "none"}
    if chosen - set(Augment):
        raise UsageError(f"--augment takes any of {', '.join(Augment)}, or none")
    return tuple(kind for kind in Augment if kind in chosen)


def _check_output(output: Path, *, overwrite: bool) -> None:
    if output.is_file():
        raise FileError(f"{output}: is a file, and a model is a folder")
    if any(output.glob("[!.]*")):
        if not (output / MANIFEST).exists():
            raise FileError(f"{output}: holds other files; choose a new folder for the model")
        if not overwrite:
            raise FileError(f"{output}: holds a model already; --overwrite replaces it")


def _print(report: "Report") -> None:
    compared, decoding, results = report.comparison, report.decoding, console(stderr=False)
    before = compared.before or {}
    rows = [
        (label(code), own, before.get(code)) for code, own in compared.after.items() if own.tokens
    ]
    total = sum(before.values(), Counts()) if before else None
    rows.append(("All", sum(compared.after.values(), Counts()), total))
    results.print(f"Errors on {compared.utterances} development utterances:")
    results.print(
        table(
            ["Language", ">Tokens", f">Before ({report.base})", ">After"],
            [
                [name, new.tokens, percent(old.mer if old else None), percent(new.mer)]
                for name, new, old in rows
            ],
        )
    )
    results.print(
        f"On the {decoding.utterances} that the search was tuned on: MER {percent(decoding.mer)} "
        f"({percent(decoding.greedy_mer)} without the language model), CER {percent(decoding.cer)}"
    )
    for code in compared.worse:
        advice = "train for longer, or add speech in it with --pool"
        messages.print(f"{label(code)} got worse than with {report.base}: {advice}", style="yellow")
