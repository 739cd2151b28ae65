"""plait lm normalize"""

from pathlib import Path
from typing import Annotated

import typer

from plait.cli import options as shared
from plait.cli.corpus.common import check_outputs
from plait.cli.lm import common
from plait.cli.terminal import messages, some
from plait.corpus.manifest import is_manifest, render_manifest, stream_texts
from plait.lm.reading import checked, likely_languages
from plait.text.languages import language_codes


def normalize(
    text: Annotated[Path, typer.Argument(help="One utterance a line, or a manifest.")],
    languages: shared.Languages = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file to write.")] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write numbers, money, times and dates out in the language around them."""
    from plait.corpus.spoken import Normaliser

    if output:
        check_outputs([output], [text], overwrite=overwrite)
    normalise = Normaliser(language_codes(languages) or likely_languages([text]))
    utterances = map(normalise, checked(stream_texts(text, keep_empty=True), text))
    if is_manifest(text):
        table = render_manifest(list(utterances), output.parent if output else Path())
        common.write_lines(table.removesuffix("\n").split("\n"), output)
    else:
        common.write_lines((utterance.text for utterance in utterances), output)
    summary = f"{text}: wrote out {normalise.spelled:,}"
    if left := normalise.left:
        examples = some([own for own, _ in left.most_common()])
        summary += f", and left {left.total():,} alone: {examples}"
    messages.print(summary)
