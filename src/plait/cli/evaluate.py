"""plait evaluate"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli.models import running_models
from plait.cli.options import Json, option
from plait.cli.score import Html, print_scores
from plait.cli.settings import with_keywords, with_settings
from plait.evaluation import api
from plait.options import TRANSLATION, Options
from plait.scoring.settings import ScoringSettings
from plait.scoring.speakers import SpeakerSettings

Manifest = Annotated[Path, typer.Argument(help="A table with id, path and text columns.")]


@with_settings(SpeakerSettings)
@with_settings(ScoringSettings)
@with_settings(Options, without=TRANSLATION)
@with_keywords(
    api.evaluate, output=option(Path, "Save the hypotheses as TSV.", "--output", "-o"), html=Html
)
def evaluate(manifest: Manifest, as_json: Json = False, **settings: Any) -> None:
    """Transcribe a manifest and score the result. Without --languages, plait finds them."""
    with running_models() as on_progress:
        result = api.evaluate(manifest, on_progress=on_progress, **settings)
    print_scores(result, as_json=as_json)
    raise typer.Exit(bool(result.missing))
