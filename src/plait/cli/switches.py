"""plait switches"""

from pathlib import Path
from typing import Annotated

import typer

from plait import switches
from plait.cli import options as shared
from plait.cli.terminal import console, emit, emit_json, messages, stage_bars, table
from plait.engines.allocator import reuse_memory
from plait.scoring.summary import percent
from plait.switching.learning import DEFAULT_KIND, DetectorKind

app = typer.Typer(no_args_is_help=True, callback=reuse_memory)

Model = Annotated[str, typer.Option("--model", "-m", help="A folder from `plait train`.")]
Manifest = Annotated[Path, typer.Argument(help="Speech with spans, or with text to align.")]
Kind = Annotated[DetectorKind, typer.Option(case_sensitive=False, help="The kind of detector.")]
_DETECTOR = "A file from `plait switches train`, in place of the model's own detector."


@app.command()
def train(
    manifest: Manifest,
    model: Model,
    output: Annotated[Path, typer.Option("--output", "-o", help="The JSON file to write.")],
    kind: Kind = DEFAULT_KIND,
    seed: shared.Seed = 0,
    threads: shared.Threads = 0,
    overwrite: shared.Overwrite = False,
) -> None:
    """Fit a switch detector, on speech that the model was not trained on."""
    with stage_bars() as bars:
        switches.train(
            manifest,
            model=model,
            output=output,
            kind=kind,
            seed=seed,
            threads=threads,
            overwrite=overwrite,
            on_progress=bars,
        )
    messages.print(f"Wrote {output}")


@app.command()
def detect(
    audio: Annotated[Path, typer.Argument(help="An audio or video file.", readable=False)],
    model: Model,
    detector: Annotated[Path | None, typer.Option(help=_DETECTOR)] = None,
    as_json: shared.Json = False,
    threads: shared.Threads = 0,
) -> None:
    """Print the spans of each language in a recording."""
    spans = switches.stream(audio, model=model, detector=detector, threads=threads)
    if as_json:
        emit_json(switches.LanguageSpans(tuple(spans)).to_dict())
        return
    for span in spans:
        emit(f"{span.start:.2f}\t{span.end:.2f}\t{span.language}")


@app.command()
def evaluate(
    manifest: Manifest,
    model: Model,
    detector: Annotated[
        list[Path] | None, typer.Option(help=f"{_DETECTOR} It may be repeated.")
    ] = None,
    as_json: shared.Json = False,
    threads: shared.Threads = 0,
) -> None:
    """Compare detectors on frame error, on switches found within 200 ms, and on delay."""
    with stage_bars() as bars:
        scores = switches.evaluate(
            manifest, model=model, detectors=detector, threads=threads, on_progress=bars
        )
    if as_json:
        emit_json(scores.to_dict())
        return
    rows = [
        [name, *map(percent, (d.frame_error, d.speech_error, d.precision, d.recall, d.f1)), delay]
        for name, d in scores.detectors.items()
        for delay in ["-" if d.delay is None else f"{d.delay * 1000:z.0f} ms"]
    ]
    headings = ["Detector", ">Frame error", ">In speech", ">Precision", ">Recall", ">F1", ">Delay"]
    output, (baseline, first) = console(stderr=False), next(iter(scores.detectors.items()))
    output.print(table(headings, rows))
    output.print(
        f"{first.switches} switches in {first.frames:,} frames. Always guessing the commonest "
        f"language is wrong in {percent(first.commonest_error)}, "
        f"and in {percent(first.commonest_speech_error)} of those with speech."
    )
    for name, gap in scores.differences.items():
        if gap.interval:
            change = " to ".join(f"{100 * edge:+z.1f}" for edge in gap.interval)
            output.print(f"{name} changes {baseline}'s frame error by {change} points (95%).")
