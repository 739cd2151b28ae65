"""plait train"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli import options as shared
from plait.cli.letters import Letters
from plait.cli.reports import print_report
from plait.cli.terminal import messages, stage_bars
from plait.engines.hybrid.folder import LEXICON
from plait.engines.loading import TRAINING_MODULES
from plait.errors import FileError, UsageError, require_extra
from plait.files import protect_inputs
from plait.lexicon.merging import Merge
from plait.lexicon.sources import Sources
from plait.lm.vocabulary import Units
from plait.models.cache import MANIFEST
from plait.text.languages import language_codes
from plait.text.tokens import Tokenizer
from plait.training.ctc.report import Report as CtcReport
from plait.training.ctc.settings import CPU_BASE, GPU_BASE, Augment
from plait.training.ctc.settings import Settings as CtcSettings
from plait.training.hybrid.report import Report as HybridReport
from plait.training.hybrid.settings import Architecture, Stage
from plait.training.hybrid.settings import Settings as HybridSettings
from plait.training.settings import Job, Pool


class Engine(StrEnum):
    CTC = "ctc"
    HYBRID = "hybrid"


def _only(engine: Engine, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=f"With --engine {engine}", **more)


_ctc, _hybrid = partial(_only, Engine.CTC), partial(_only, Engine.HYBRID)


def train(
    context: typer.Context,
    manifest: Annotated[Path, typer.Argument(help="A table with id, path and text columns.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    languages: shared.Languages = None,
    dev: Annotated[
        Path | None, typer.Option(help="Held-out speech; else some is split off.")
    ] = None,
    engine: Annotated[Engine, typer.Option(case_sensitive=False)] = Engine.CTC,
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
    letters: Letters = "",
    epochs: Annotated[float | None, typer.Option(min=0.01, help="Passes over the speech.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=1e-9, help="At its peak.")] = None,
    batch_seconds: Annotated[float | None, typer.Option(min=1, help="Speech in a batch.")] = None,
    dropout: Annotated[float | None, typer.Option(min=0, max=0.9)] = None,
    base: Annotated[
        str | None, _ctc(f"A Whisper or wav2vec 2.0 model: {CPU_BASE}, or {GPU_BASE} on a GPU.")
    ] = None,
    freeze: Annotated[int | None, _ctc("Lowest layers to leave alone.", min=0)] = None,
    augment: Annotated[str, _ctc("Some of these, or none.")] = ",".join(Augment),
    lexicon: Annotated[Path | None, _hybrid("From `plait lexicon`; else one is built.")] = None,
    entries: Annotated[list[str] | None, _hybrid("Your own words.", metavar="FILE")] = None,
    accent: Annotated[list[str] | None, _hybrid("A rule file, or `singapore`.")] = None,
    phones: Annotated[
        Merge | None, _hybrid("Merge the languages' phones.", case_sensitive=False)
    ] = None,
    units: Annotated[Units | None, _hybrid("The language model's.", case_sensitive=False)] = None,
    last_stage: Annotated[Stage, _hybrid("Stop after it.", case_sensitive=False)] = Stage.NETWORK,
    gaussians: Annotated[int | None, _hybrid("In all.", min=100, max=1_000_000)] = None,
    network: Annotated[
        Architecture, _hybrid("Its kind.", case_sensitive=False)
    ] = Architecture.TDNN,
    width: Annotated[int | None, _hybrid("Of its layers.", min=32, max=4096)] = None,
    layers: Annotated[int | None, _hybrid("Its time-delay or BLSTM layers.", min=1, max=30)] = None,
    ivector_size: Annotated[int | None, _hybrid("Dimensions.", min=2, max=400)] = None,
    keep_stages: Annotated[
        bool, _hybrid("Leave them in OUTPUT.training.", "--keep-stages")
    ] = False,
    seed: shared.Seed = 0,
    threads: Annotated[int, typer.Option(min=0, max=1024, help="CPU threads; 0 takes all.")] = 0,
    overwrite: shared.Overwrite = False,
) -> None:
    """Train a recognizer on transcribed speech. The same command resumes an interrupted run."""
    started = time.monotonic()
    if not (codes := language_codes(languages)):
        raise UsageError("name the languages, as in --languages qu,es")
    _refuse_other_engines_options(context, engine)
    pools, texts = tuple(map(_pool, pool or ())), tuple(text or ())
    rates = epochs, learning_rate, batch_seconds, dropout
    job = Job(manifest, codes, dev, pools, texts, max_minutes, *rates, seed, Tokenizer(letters))
    augmentations = _augmentations(augment)
    _check_output(output, overwrite=overwrite)
    protect_inputs([lexicon, manifest, dev, *texts], [output / LEXICON])
    with stage_bars() as on_progress:
        watcher = _Watcher(on_progress, is_first=os.environ.get("RANK", "0") == "0")
        report: CtcReport | HybridReport | None
        if engine == Engine.CTC:
            require_extra("train", "training", TRAINING_MODULES)
            from plait.training.ctc.run import train as train_ctc

            ctc = CtcSettings(**vars(job), base=base, freeze=freeze, augment=augmentations)
            report = train_ctc(ctc, output, watcher, started, threads=threads, overwrite=overwrite)
        else:
            from plait.training.hybrid.run import train as train_hybrid

            hybrid = HybridSettings(
                **vars(job),
                lexicon=lexicon,
                sources=Sources(entries=tuple(entries or ()), accents=tuple(accent or ())),
                phones=phones,
                units=units,
                last_stage=last_stage,
                gaussians=gaussians,
                architecture=network,
                width=width,
                layers=layers,
                ivector_size=ivector_size,
                keep_stages=keep_stages,
            )
            report = train_hybrid(
                hybrid, output, watcher, started, threads=threads, overwrite=overwrite
            )
    if report:
        print_report(report)
        messages.print(
            f"Wrote {output} in {report.minutes:.1f} minutes; use it with --model {output}"
        )


def _refuse_other_engines_options(context: typer.Context, engine: Engine) -> None:
    for option in context.command.params:
        panel = getattr(option, "rich_help_panel", None)
        if panel and not panel.endswith(engine) and shared.given(context)(str(option.name)):
            raise UsageError(f"{option.opts[0]} works only {panel.lower()}")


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
