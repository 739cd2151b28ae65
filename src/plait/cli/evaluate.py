"""plait evaluate"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli import models, scores
from plait.cli import options as shared
from plait.cli.settings import with_settings
from plait.evaluation import api
from plait.options import TRANSLATION, Options
from plait.scoring.settings import ScoringSettings


@with_settings(ScoringSettings)
@with_settings(Options, without=TRANSLATION)
def evaluate(
    manifest: Annotated[Path, typer.Argument(help="A table with id, path and text columns.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the hypotheses as TSV.")
    ] = None,
    overwrite: shared.Overwrite = False,
    resume: shared.Resume = False,
    as_json: shared.Json = False,
    html: scores.Html = None,
    ray: models.Ray = None,
    workers: models.Workers = 0,
    **settings: Any,
) -> None:
    """Transcribe a manifest and score the result. Without --languages, plait finds them."""
    settings |= {"output": output, "html": html, "overwrite": overwrite, "resume": resume}
    with models.running_models() as on_progress:
        result = api.evaluate(
            manifest, ray=ray, workers=workers, on_progress=on_progress, **settings
        )
    scores.show(result, as_json=as_json, html=None)
    raise typer.Exit(bool(result.comparison.missing))
