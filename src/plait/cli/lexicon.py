"""plait lexicon"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from plait.cli.options import Json, option
from plait.cli.settings import with_keywords, with_settings
from plait.cli.terminal import emit, emit_json, messages, show, table
from plait.errors import some
from plait.lexicon import EntrySource, api
from plait.lexicon.merging import PhoneMergeSettings
from plait.scoring.summary import label, percent

app = Typer(no_args_is_help=True)

_FILE = "FILE[:LANGUAGE]"
Names = list[str] | None
Output = Annotated[Path, Option("--output", "-o", help="The lexicon to write.")]
_KALDI = option(bool, "Write Kaldi's lexicon.txt, not plait's table.", "--kaldi")


@app.command()
@with_keywords(
    api.build,
    dictionary=option(Names, "Add all of this dictionary; `cmudict` is built in.", metavar=_FILE),
    entries=option(Names, "These words displace others.", metavar=_FILE),
    accent=option(Names, "Add variants by a rule file, or `singapore`."),
    coverage=option(Path, "Report how much of this text it covers."),
    letters=option(str, "Count these marks as letters.", metavar='"\':"'),
    kaldi=_KALDI,
)
def build(
    output: Output,
    texts: Annotated[list[Path] | None, Argument(help="Add every word of these texts.")] = None,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Merge dictionaries, your own entries and generated pronunciations."""
    result = api.build(texts, output=output, **settings)
    if as_json:
        emit_json(result.to_dict())
    else:
        _print_report(result)
    _print_unpronounced(result.unpronounced)
    messages.print(f"Wrote {output}")


@app.command()
@with_settings(PhoneMergeSettings)
@with_keywords(
    api.merge,
    model=option(Path, "Measure distances in this hybrid model.", "--model", "-m"),
    kaldi=_KALDI,
)
def merge(
    lexicon: Annotated[Path, Argument(help="A lexicon from `plait lexicon build`.")],
    output: Output,
    **settings: Any,
) -> None:
    """Keep the languages' phones apart, or merge those that are alike."""
    result = api.merge(lexicon, output=output, **settings)
    for group in result.lexicon.merged:
        emit(" = ".join(group))
    messages.print(f"Wrote {output}, with {result.phones} phones from {len(result.lexicon.phones)}")


@app.command()
def add(
    model: Annotated[Path, Argument(help="A folder from `plait train --engine hybrid`.")],
    entries: Annotated[
        Names, Argument(metavar=f"{_FILE}...", help="Files of words, with any pronunciations.")
    ] = None,
    lm: Annotated[Path | None, Option(help="Replace the language model with this one.")] = None,
) -> None:
    """Teach a hybrid model new words, or another language model. Only its graph is built again."""
    with messages.status("Building the graph"):
        result = api.add(model, entries, lm=lm)
    _print_unpronounced(result.unpronounced)
    new_lm = f", which now uses {lm}" if lm else ""
    messages.print(f"Added {result.added} pronunciations to {model}{new_lm}")


def _print_unpronounced(words: list[str]) -> None:
    if words:
        messages.print(f"{len(words)} words have no pronunciation: {some(words)}", style="yellow")


def _print_report(result: api.BuiltLexicon) -> None:
    lexicon = result.lexicon
    counts = Counter((entry.language, entry.source) for entry in lexicon.entries)
    sources = [source for source in EntrySource if any(used == source for _, used in counts)]
    show(f"{len(lexicon.by_word):,} words, {len(lexicon.phones)} phones. Pronunciations:")
    rows = (
        [label(code), *(f"{counts[code, source]:,}" for source in sources)]
        for code in dict.fromkeys(code for code, _ in counts)
    )
    show(table(["Language", *(f">{source.title()}" for source in sources)], rows))
    if result.coverage:
        headings = ["Text", ">Tokens", ">Covered", ">Not by rule", "Commonest missing"]
        rows = (
            [
                label(code),
                f"{words.tokens:,}",
                *(percent(count / words.tokens) for count in (words.covered, words.listed)),
                ", ".join(words.missing[:3]),
            ]
            for code, words in result.coverage.items()
        )
        show(table(headings, rows))
