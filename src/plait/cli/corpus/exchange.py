"""plait corpus import, plait corpus export"""

from pathlib import Path
from typing import Annotated

import typer

from plait.cli import options as shared
from plait.cli.corpus import common
from plait.cli.terminal import messages
from plait.corpus.exchange import layouts
from plait.corpus.exchange.collector import Choices
from plait.corpus.manifest import COLUMNS, read_manifest
from plait.errors import UsageError
from plait.text.languages import language_codes


def import_(
    source: Annotated[Path, typer.Argument(help="A corpus's folder, or its table or annotations.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The manifest to write.")],
    layout: Annotated[
        layouts.Layout | None,
        typer.Option("--format", "-f", case_sensitive=False, help="Detected unless given."),
    ] = None,
    languages: shared.Languages = None,
    tier: Annotated[
        list[str] | None, typer.Option(help="A tier of speech, or a pattern such as 'text@*'.")
    ] = None,
    unintelligible: Annotated[
        list[str] | None, typer.Option(help="The corpus's own mark for unclear speech.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="text=NAME", help="A table's name for a column.")
    ] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Make a manifest from another layout. The audio stays where it is."""
    pairs = (entry.lower().partition("=") for entry in column or ())
    columns = {ours.strip(): theirs.strip() for ours, _, theirs in pairs}
    if not all(ours in COLUMNS and theirs for ours, theirs in columns.items()):
        raise UsageError(f"--column takes OURS=THEIRS, where OURS is one of {', '.join(COLUMNS)}")
    if output.is_dir() or not output.suffix:
        output /= "manifest.tsv"
    common.check_outputs([output], [source], overwrite=overwrite)
    tiers = dict.fromkeys(name for entry in tier or () for name in (entry, *entry.split(",")))
    choices = Choices(tuple(tiers), tuple(filter(None, unintelligible or ())), columns)
    utterances, left_out = layouts.import_corpus(source, layout, choices, language_codes(languages))
    common.write(output, utterances)
    common.report_left_out(source, left_out)


def export(
    manifest: common.Manifest,
    layout: Annotated[layouts.Exportable, typer.Option("--format", "-f", case_sensitive=False)],
    output: common.Folder,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write a manifest for Kaldi, Lhotse or NeMo."""
    utterances = read_manifest(manifest, with_audio=True)
    common.check_outputs(layouts.exported_files(layout, output), [manifest], overwrite=overwrite)
    with messages.status("Reading the audio"):
        layouts.export_corpus(utterances, layout, output)
    messages.print(f"Wrote {output}: {len(utterances)} utterances")
