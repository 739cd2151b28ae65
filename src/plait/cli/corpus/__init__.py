"""plait corpus"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from plait import corpus
from plait.cli import models
from plait.cli import options as shared
from plait.cli.corpus.ranking import print_review
from plait.cli.corpus.statistics import print_statistics
from plait.cli.settings import with_settings
from plait.cli.terminal import complain, emit_json, messages, stage_bars
from plait.corpus import settings as kinds
from plait.corpus.results import problem_log
from plait.errors import some
from plait.options import ALIGNING_MODEL, RUNTIME, Options

app = typer.Typer(no_args_is_help=True)

Manifest = Annotated[Path, typer.Argument(help="Read this table of id, path and text columns.")]
Folder = Annotated[Path, typer.Option("--output", "-o", help="Write to this folder.")]


@app.command("import")
@with_settings(Options, only=["model", *RUNTIME], model=kinds.CUTTING_MODEL)
@with_settings(kinds.ImportSettings)
def import_corpus(
    sources: Annotated[
        list[Path], typer.Argument(help="Read these folders, tables, transcripts or ZIP files.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Write the manifest here.")],
    **settings: Any,
) -> None:
    """Make a manifest from transcripts or another layout, and list what is left out."""
    with _showing_problems_later(), models.running_models() as on_progress:
        result = corpus.import_corpus(sources, output, on_progress=on_progress, **settings)
    source = some(list(map(str, sources)))
    _report_written(result)
    complain("\n".join(result.problems))
    for reason, places in result.skipped.items():
        _warn(f"{source}: left out {len(places)} {reason} ({some(list(dict.fromkeys(places)))})")
    if result.problems:
        complain(f"{source}: the manifest is incomplete; problems listed: {len(result.problems)}")
        raise typer.Exit(1)


@app.command()
@with_settings(Options, only=["model", "languages", *RUNTIME])
@with_settings(kinds.ReviewSettings)
def review(
    sources: Annotated[
        list[Path], typer.Argument(help="Read these transcripts, recordings, manifests or folders.")
    ],
    as_json: shared.Json = False,
    **settings: Any,
) -> None:
    """List the clips that are most worth correcting next."""
    with _showing_problems_later(), models.running_models() as on_progress:
        result = corpus.review(sources, on_progress=on_progress, **settings)
    if as_json:
        emit_json(result.to_dict())
    else:
        print_review(result)
    if result.path:
        messages.print(f"Wrote {result.path}: {len(result.clips)} utterances")
    if result.problems:
        complain("\n".join(result.problems))
        raise typer.Exit(1)


@app.command()
@with_settings(kinds.ExportSettings)
def export(manifest: Manifest, output: Folder, **settings: Any) -> None:
    """Write a manifest for Kaldi, Lhotse or NeMo."""
    with stage_bars() as on_progress:
        result = corpus.export(manifest, output, on_progress=on_progress, **settings)
    _report_removed(result.removed)
    _report_written(result)


@app.command()
def stats(
    manifest: Annotated[
        Path,
        typer.Argument(help="Read a manifest, a text, a transcript's JSON, or a folder of JSON."),
    ],
    languages: shared.Languages = None,
    tagger: shared.TaggerFile = None,
    as_json: shared.Json = False,
) -> None:
    """Count hours, tokens and switches, and measure how the corpus and each speaker mix."""
    statistics = corpus.stats(manifest, languages=languages, tagger=tagger)
    if as_json:
        emit_json(statistics.to_dict())
    else:
        print_statistics(statistics)


@app.command()
@with_settings(kinds.SplitSettings)
def split(manifest: Manifest, output: Folder, **settings: Any) -> None:
    """Divide a manifest into train.tsv, dev.tsv and test.tsv that share no speaker."""
    result = corpus.split(manifest, output, **settings)
    for part in result.parts.values():
        _report_written(part)
    _report_removed(result.removed)
    for path in result.kept:
        _warn(f"{path}: kept, as it holds other utterances")
    sharing = "; a speaker may be in several" if result.by == kinds.SplitUnit.RECORDING else ""
    messages.print(f"No {result.by} is in two parts{sharing}.")


@app.command()
@with_settings(kinds.SpliceSettings)
@with_settings(Options, only=["model", *RUNTIME], model=ALIGNING_MODEL)
def splice(
    first: Annotated[Path, typer.Argument(help="This manifest has speech in one language.")],
    second: Annotated[Path, typer.Argument(help="This manifest has speech in the other.")],
    output: Folder,
    **settings: Any,
) -> None:
    """Make mixed speech: join the start of a sentence to the end of one in another language."""
    with models.running_models() as on_progress:
        result = corpus.splice(first, second, output, on_progress=on_progress, **settings)
    _report_written(result)
    for source, counts in result.dropped.items():
        _warn(f"{source}: left out {', '.join(f'{n} {reason}' for reason, n in counts.items())}")


@app.command()
@with_settings(kinds.AugmentSettings)
def augment(manifest: Manifest, output: Folder, **settings: Any) -> None:
    """Write copies with noise, another pitch or another speed. Each takes a value or a range."""
    with stage_bars() as on_progress:
        result = corpus.augment(manifest, output, on_progress=on_progress, **settings)
    _report_written(result)


@contextmanager
def _showing_problems_later() -> Iterator[None]:
    """The library logs the problems that its result lists, and they are shown as errors."""
    problem_log.disabled = True
    try:
        yield
    finally:
        problem_log.disabled = False


def _warn(message: str) -> None:
    messages.print(message, style="yellow")


def _report_written(result: corpus.WrittenManifest | corpus.ExportResult) -> None:
    messages.print(f"Wrote {result.path}: {len(result.utterances)} utterances")


def _report_removed(paths: list[Path]) -> None:
    if paths:
        messages.print(f"Removed what an earlier run wrote: {some(list(map(str, paths)))}")
