"""plait score"""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Column, Table

from plait.cli import options as shared
from plait.cli.terminal import console
from plait.corpus.manifest import read_manifest
from plait.scoring import mer
from plait.scoring.counts import Score
from plait.text.languages import UNDETERMINED, language_codes, language_name

logger = logging.getLogger(__name__)


def score(
    reference: Annotated[Path, typer.Argument(help="A table with id and text columns.")],
    hypothesis: Annotated[Path, typer.Argument(help="A table with id and text columns.")],
    languages: shared.Languages = None,
    as_json: shared.Json = False,
) -> None:
    """Measure mixed error rate, overall and for each language."""
    codes = language_codes(languages)
    references = read_manifest(reference)
    hypotheses = {utterance.id: utterance for utterance in read_manifest(hypothesis)}
    result = mer.score(references, hypotheses, codes)
    if result.missing:
        logger.warning("%s lacks %s; counted as deleted", hypothesis, _some(list(result.missing)))
    if extra := hypotheses.keys() - {utterance.id for utterance in references}:
        logger.warning("%s lacks %s; not scored", reference, _some(sorted(extra)))
    show(result, as_json=as_json)


def show(result: Score, *, as_json: bool, **details: object) -> None:
    if as_json:
        print(json.dumps(result.to_dict() | details, ensure_ascii=False))
        return
    headings = ["Tokens", "Errors", "Sub", "Del", "Ins", "MER"]
    table = Table("Language", *(Column(name, justify="right") for name in headings), box=box.SIMPLE)
    by_size = sorted(result.languages.items(), key=lambda item: -item[1].tokens)
    for code, counts in [*by_size, ("All", result.total)]:
        numbers = [counts.tokens, counts.errors, counts.substitutions, counts.deletions]
        table.add_row(
            {"All": "All", UNDETERMINED: "Unknown"}.get(code) or language_name(code),
            *map(str, [*numbers, counts.insertions]),
            "-" if counts.mer is None else f"{counts.mer:.1%}",
            style="bold" if code == "All" else None,
        )
    console(stderr=False).print(table)


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:5]) + (f" and {len(ids) - 5} more" if len(ids) > 5 else "")
