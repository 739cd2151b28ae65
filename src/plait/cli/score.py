"""plait score"""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.cli import options as shared
from plait.cli import scores
from plait.cli.settings import with_settings
from plait.scoring.api import score_files
from plait.scoring.report import check_report_path
from plait.scoring.settings import ScoringSettings
from plait.text.languages import language_codes
from plait.text.loading import load_tagger

Table = Annotated[Path, typer.Argument(help="A table with id and text columns.")]
Against = Annotated[Path | None, typer.Option(help="Compare with another system's hypotheses.")]


@with_settings(ScoringSettings)
def score(
    reference: Table,
    hypothesis: Table,
    languages: shared.Languages = None,
    against: Against = None,
    tagger: shared.TaggerFile = None,
    as_json: shared.Json = False,
    html: scores.Html = None,
    **settings: Any,
) -> None:
    """Measure error rates: overall, for each language, and at the switches."""
    codes, trained = language_codes(languages), load_tagger(tagger)
    scoring = ScoringSettings(**settings)
    check_report_path(html)
    files = reference, hypothesis, against
    report = score_files(*files, settings=scoring, languages=codes, tagger=trained)
    scores.show(report, as_json=as_json, html=html)
