"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.formats import Format


def option(kind: Any, help: str, *flags: str, **details: Any) -> Any:
    """The annotation of an option. `flags` are its names, and `details` are for `typer.Option`."""
    return Annotated[kind, typer.Option(*flags, help=help, case_sensitive=False, **details)]


Languages = Annotated[
    list[str] | None,
    typer.Option("--languages", "-l", metavar="zh,en", help="Language codes or names."),
]
TaggerFile = Annotated[Path | None, typer.Option(help="A tagger from `plait tag --train`.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Formats = Annotated[
    list[str] | None,
    typer.Option("--format", "-f", metavar="srt,json", help=f"Any of {', '.join(Format)}, or all."),
]
Output = Annotated[
    list[Path] | None,
    typer.Option("--output", "-o", help="A file to write; its extension picks the format."),
]
OutputDir = Annotated[
    Path | None, typer.Option("--output-dir", "-d", help="Write <stem>.<extension> here.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")]

# A keyword that means the same in every library function is the same option in every command.
BY_KEYWORD = {
    "languages": Languages,
    "tagger": TaggerFile,
    "formats": Formats,
    "output_dir": OutputDir,
    "overwrite": Overwrite,
    "resume": option(bool, "Skip what is finished, and go on with the rest.", "--resume"),
    "ray": option(str, "Use Ray, on this machine or on a cluster.", metavar="local|HOST:PORT"),
    "workers": option(int, "The most Ray workers; 0 takes all that there is room for.", min=0),
    "seed": option(int, "The same seed gives the same result.", min=0),
    "threads": option(int, "CPU threads; 0 takes up to four.", min=0, max=1024),
}


def typed(context: typer.Context, settings: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user typed, for a function that refuses those with no effect."""
    sources = {name: context.get_parameter_source(name) for name in settings}
    return {n: settings[n] for n in settings if getattr(sources[n], "name", "") == "COMMANDLINE"}
