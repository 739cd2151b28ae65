"""plait switches"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from plait import switches
from plait.audio.decode import AudioFile
from plait.cli import models
from plait.cli import options as shared
from plait.cli.terminal import console, emit, emit_json, messages, progress_bar, table
from plait.engines import Recognizer
from plait.errors import require_extra
from plait.files import check_outputs
from plait.pipeline.api import Device
from plait.scoring.bootstrap import difference
from plait.scoring.summary import percent
from plait.switching.detectors import load_detector
from plait.switching.learning import DEFAULT_KIND, Examples, Kind, fit

app = typer.Typer(no_args_is_help=True)

Model = Annotated[str, typer.Option("--model", "-m", help="A folder from `plait train`.")]
Manifest = Annotated[Path, typer.Argument(help="Speech with spans, or with text to align.")]


@app.command()
def train(
    manifest: Manifest,
    model: Model,
    output: Annotated[Path, typer.Option("--output", "-o", help="The JSON file to write.")],
    kind: Annotated[Kind, typer.Option(case_sensitive=False)] = DEFAULT_KIND,
    seed: shared.Seed = 0,
    threads: shared.Threads = 0,
    overwrite: shared.Overwrite = False,
) -> None:
    """Fit a detector, on speech that the model was not trained on."""
    if kind == Kind.DQN:
        require_extra("train", "training a DQN", ["torch"])
    check_outputs([output], [manifest], overwrite=overwrite)
    examples = _examples(manifest, models.open_model(model, Device.CPU, threads))
    with messages.status("Training"):
        if kind == Kind.DQN:
            from plait.training.dqn import fit_dqn

            fit_dqn(examples, seed).save(output)
        else:
            fit(kind, examples, seed).save(output)
    messages.print(f"Wrote {output}")


@app.command()
def detect(
    audio: Annotated[Path, typer.Argument(help="An audio or video file.", readable=False)],
    model: Model,
    detector: Annotated[Path | None, typer.Option(help="Else the model's own.")] = None,
    as_json: shared.Json = False,
    threads: shared.Threads = 0,
) -> None:
    """Print the spans of each language in a recording."""
    source, chosen = AudioFile.open(audio), load_detector(detector) if detector else None
    listener = switches.listener(recognizer := models.open_model(model, Device.CPU, threads))
    spans = switches.language_spans(source, recognizer, chosen or listener.detector)
    if as_json:
        emit_json({"spans": list(map(asdict, spans))})
        return
    for span in spans:
        emit(f"{span.start:.2f}\t{span.end:.2f}\t{span.language}")


@app.command()
def evaluate(
    manifest: Manifest,
    model: Model,
    detector: Annotated[
        list[Path] | None, typer.Option(help="One or more; else the model's own.")
    ] = None,
    as_json: shared.Json = False,
    threads: shared.Threads = 0,
) -> None:
    """Compare detectors on frame error, on switches found within 200 ms, and on delay."""
    detectors = {str(path): load_detector(path) for path in detector or ()}
    listener = switches.listener(recognizer := models.open_model(model, Device.CPU, threads))
    examples = _examples(manifest, recognizer)
    detectors = detectors or {listener.detector.kind: listener.detector}
    results = {name: examples.measure(own) for name, own in detectors.items()}
    first, *others = detectors
    baseline, frames = examples.wrong_frames(detectors[first]), examples.scored_frames
    gaps = {n: difference(examples.wrong_frames(detectors[n]), baseline, frames) for n in others}
    if as_json:
        found = {name: asdict(own) for name, own in results.items()}
        for name, gap in gaps.items():
            found[name]["difference"] = asdict(gap)
        emit_json(found)
        return
    rows = [
        [
            name,
            *map(percent, (own.frame_error, own.speech_error, own.precision, own.recall, own.f1)),
            "-" if own.delay is None else f"{own.delay * 1000:z.0f} ms",
        ]
        for name, own in results.items()
    ]
    headings = ["Detector", ">Frame error", ">In speech", ">Precision", ">Recall", ">F1", ">Delay"]
    output, own = console(stderr=False), next(iter(results.values()))
    output.print(table(headings, rows))
    output.print(
        f"{own.switches} switches in {own.frames:,} frames. Always guessing the commonest language "
        f"is wrong in {percent(own.commonest_error)}, "
        f"and in {percent(own.commonest_speech_error)} of those with speech."
    )
    for name, gap in gaps.items():
        if gap.interval:
            low, high = (f"{100 * edge:+z.1f}" for edge in gap.interval)
            output.print(f"{name} changes {first}'s frame error by {low} to {high} points (95%).")


def _examples(manifest: Path, recognizer: Recognizer) -> Examples:
    with progress_bar(manifest.name) as update:
        return switches.examples(manifest, recognizer, update)
