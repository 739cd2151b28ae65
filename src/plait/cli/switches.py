"""plait switches"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait import switches
from plait.cli.options import Json, option
from plait.cli.settings import with_keywords
from plait.cli.terminal import emit, emit_json, messages, show, stage_bars, table
from plait.engines.allocator import reuse_memory
from plait.scoring.summary import percent
from plait.switching.learning import DetectorKind

app = typer.Typer(no_args_is_help=True, callback=reuse_memory)

Model = Annotated[str, typer.Option("--model", "-m", help="A folder from `plait train`.")]
Manifest = Annotated[Path, typer.Argument(help="Speech with spans, or with text to align.")]
Audio = Annotated[Path, typer.Argument(help="An audio or video file.", readable=False)]
Output = Annotated[Path, typer.Option("--output", "-o", help="The JSON file to write.")]
_DETECTOR = "A file from `plait switches train`, in place of the model's own detector."


@app.command()
@with_keywords(switches.train, kind=option(DetectorKind, "The kind of detector."))
def train(manifest: Manifest, model: Model, output: Output, **settings: Any) -> None:
    """Fit a switch detector, on speech that the model was not trained on."""
    with stage_bars() as on_progress:
        switches.train(manifest, model=model, output=output, on_progress=on_progress, **settings)
    messages.print(f"Wrote {output}")


@app.command()
@with_keywords(switches.stream, detector=option(Path, _DETECTOR))
def detect(audio: Audio, model: Model, as_json: Json = False, **settings: Any) -> None:
    """Print the spans of each language in a recording."""
    spans = switches.stream(audio, model=model, **settings)
    if as_json:
        emit_json(switches.LanguageSpans(tuple(spans)).to_dict())
        return
    for span in spans:
        emit(f"{span.start:.2f}\t{span.end:.2f}\t{span.language}")


@app.command()
@with_keywords(
    switches.evaluate,
    detectors=option(list[Path], f"{_DETECTOR} It may be repeated.", "--detector"),
)
def evaluate(manifest: Manifest, model: Model, as_json: Json = False, **settings: Any) -> None:
    """Compare detectors on frame error, on switches found within 200 ms, and on delay."""
    with stage_bars() as on_progress:
        scores = switches.evaluate(manifest, model=model, on_progress=on_progress, **settings)
    if as_json:
        emit_json(scores.to_dict())
        return
    rows = [
        [name, *map(percent, (d.frame_error, d.speech_error, d.precision, d.recall, d.f1)), delay]
        for name, d in scores.detectors.items()
        for delay in ["-" if d.delay is None else f"{d.delay * 1000:z.0f} ms"]
    ]
    headings = ["Detector", ">Frame error", ">In speech", ">Precision", ">Recall", ">F1", ">Delay"]
    baseline, first = next(iter(scores.detectors.items()))
    show(table(headings, rows))
    show(
        f"{first.switches} switches in {first.frames:,} frames. Always guessing the commonest "
        f"language is wrong in {percent(first.commonest_error)}, "
        f"and in {percent(first.commonest_speech_error)} of those with speech."
    )
    for name, gap in scores.differences.items():
        if gap.interval:
            change = " to ".join(f"{100 * edge:+z.1f}" for edge in gap.interval)
            show(f"{name} changes {baseline}'s frame error by {change} points (95%).")
