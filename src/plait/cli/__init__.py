"""The command line. Each command has a module that parses, calls and prints."""

import io
import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from plait.cli import (
    align,
    convert,
    corpus,
    evaluate,
    lexicon,
    live,
    lm,
    score,
    serve,
    switches,
    tag,
    train,
    transcribe,
)
from plait.cli.terminal import WarningHandler, complain
from plait.errors import PlaitError, UsageError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    transcribe.transcribe,
    live.live,
    serve.serve,
    convert.convert,
    align.align,
    tag.tag,
    score.score,
    evaluate.evaluate,
    train.train,
):
    app.command()(command)
app.add_typer(corpus.app, name="corpus")
app.add_typer(lexicon.app, name="lexicon")
app.add_typer(lm.app, name="lm")
app.add_typer(switches.app, name="switches")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"plait {version('plait')}")
        raise typer.Exit


@app.callback()
def _plait(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Transcribe speech that mixes languages, with every word in the language it was spoken in."""


def main(arguments: list[str] | None = None) -> None:
    # Results are UTF-8 whatever the locale, as the files are.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    logging.getLogger("plait").handlers = [WarningHandler()]
    try:
        app(arguments, prog_name="plait")
    except PlaitError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
