"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from plait.formats import Format

Languages = Annotated[
    list[str] | None,
    typer.Option("--languages", "-l", metavar="zh,en", help="Language codes or names."),
]
Model = Annotated[
    str,
    typer.Option(
        "--model", "-m", help="tiny, base, small, turbo, a Hugging Face name or a folder."
    ),
]
TaggerFile = Annotated[Path | None, typer.Option(help="A tagger from `plait tag --train`.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Threads = Annotated[int, typer.Option(min=0, max=1024, help="CPU threads; 0 takes up to four.")]
Track = Annotated[
    int | None, typer.Option(min=1, help="The audio track to read, from 1; else the default one.")
]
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


def given(context: typer.Context) -> Callable[[str], bool]:
    """Tells whether the user set an option."""
    return lambda name: getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
