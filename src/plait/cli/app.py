"""The list of commands, and how the errors of any of them reach the user."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from plait.cli.terminal import complain, emit, showing_messages
from plait.errors import PlaitError, UsageError
from plait.files import command_scope

# Only the one that is run is imported. Its module has a function of its name, or an `app`.
COMMANDS = {
    "transcribe": "Transcribe recordings, folders of them, or manifests.",
    "live": "Transcribe the microphone or a pipe, as it is spoken.",
    "serve": "Serve the page, OpenAI's audio API and a WebSocket.",
    "convert": "Read a transcript with its corrections, and write it in other formats.",
    "align": "Find the time of each word of a known transcript.",
    "tag": "Give each word of a text its language.",
    "score": "Measure error rates: overall, by language, and at the switches.",
    "evaluate": "Transcribe a manifest and score the result.",
    "train": "Train a recogniser on transcribed speech.",
    "corpus": "Import, export, describe, divide and make corpora.",
    "lexicon": "Build pronunciation lexicons, for hybrid models.",
    "lm": "Train, compare, mix and use language models.",
    "switches": "Find where the language changes, by sound alone.",
}


def application(command: str | None) -> typer.Typer:
    """With that command ready to run, and the others only listed."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_plait)
    for name, summary in COMMANDS.items():
        if name != command:
            app.command(name, help=summary)(lambda: None)
        elif hasattr(module := import_module(f"{__package__}.{name}"), "app"):
            app.add_typer(module.app, name=name, help=summary)
        else:
            app.command(name)(getattr(module, name))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        emit(f"plait {version('plait')}")
        raise typer.Exit


def _plait(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Transcribe speech that mixes languages, with every word in the language it was spoken in."""


def run(arguments: list[str] | None) -> None:
    """Without `arguments`, it takes the process's, and on Windows expands their wildcards."""
    # Results are UTF-8 whatever the locale, as the files are.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    given = sys.argv[1:] if arguments is None else arguments
    app = application(next((word for word in given if not word.startswith("-")), None))
    try:
        with command_scope(), showing_messages():
            app(arguments, prog_name="plait")
    except PlaitError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:  # such as of a path that cannot even be looked at
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
