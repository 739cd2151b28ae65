"""plait lm tune"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli import options as shared
from plait.cli.models import running_models
from plait.cli.settings import with_settings
from plait.cli.terminal import console, emit_json, table
from plait.lm import tuning
from plait.options import Options
from plait.scoring.summary import percent


@with_settings(Options, without=tuning.NOT_FOR_TUNING)
def tune(
    lm: Annotated[Path, typer.Argument(help="A language model's file.")],
    manifest: Annotated[Path, typer.Argument(help="Development speech: id, path and text.")],
    as_json: shared.Json = False,
    **settings: Any,
) -> None:
    """Find the --lm-weight that gives the fewest errors on development speech."""
    with running_models() as on_progress:
        result = tuning.tune(manifest, lm, on_progress=on_progress, **settings)
    if as_json:
        emit_json(result.to_dict())
        return
    rows = [(weight, total.errors, percent(total.mer)) for weight, total in result.counts.items()]
    advice = (
        f"Use --lm-weight {result.weight}" if result.weight else "This model does not help here."
    )
    console(stderr=False).print(table([">Weight", ">Errors", ">MER"], rows), advice, sep="\n")
