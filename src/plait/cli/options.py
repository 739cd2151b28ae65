"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from plait.formats import Format

Languages = Annotated[
    list[str] | None,
    typer.Option("--languages", "-l", metavar="zh,en", help="Language codes or names."),
]
TaggerFile = Annotated[Path | None, typer.Option(help="A tagger from `plait tag --train`.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Threads = Annotated[int, typer.Option(min=0, max=1024, help="CPU threads; 0 takes up to four.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Skip what is finished, and go on with the rest.")
]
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


def typed(context: typer.Context, settings: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user typed, for a function that refuses those with no effect."""
    sources = {name: context.get_parameter_source(name) for name in settings}
    return {n: settings[n] for n in settings if getattr(sources[n], "name", "") == "COMMANDLINE"}
