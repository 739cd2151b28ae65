"""Options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from plait.errors import UsageError
from plait.formats import Format
from plait.pipeline.outputs import Destination
from plait.text.chinese import ChineseScript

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
Keywords = Annotated[
    list[str] | None,
    typer.Option("--keywords", "-k", metavar="A,B", help="Names and terms to spell as given."),
]
Prompt = Annotated[
    str,
    typer.Option(show_default=False, help="Text in the style of the speech, or what came before."),
]
Verbatim = Annotated[
    bool, typer.Option("--verbatim", help="Keep fillers and repetitions, as they were said.")
]
Chinese = Annotated[
    ChineseScript, typer.Option(case_sensitive=False, help="The characters for Chinese.")
]
TranslateTo = Annotated[
    str | None, typer.Option("--translate-to", "-t", metavar="en", help="Add a translation.")
]
TranslatorName = Annotated[
    str | None,
    typer.Option("--translator", help="google, or a translation model's name or folder."),
]
TaggerFile = Annotated[Path | None, typer.Option(help="A tagger from `plait tag --train`.")]
Lm = Annotated[
    Path | None, typer.Option("--lm", help="A language model, to choose among the candidates.")
]
LmWeight = Annotated[
    float | None,
    typer.Option(min=0, max=10, help="Its weight, from `plait lm tune`."),
]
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


def destination(
    formats: Iterable[str] | None, files: list[Path] | None, folder: Path | None
) -> Destination:
    names = [name.strip() for text in formats or () for name in text.split(",") if name.strip()]
    chosen = tuple(Format if "all" in names else dict.fromkeys(map(Format.named, names)))
    if files and folder:
        raise UsageError("give either --output or --output-dir")
    if len(chosen) > 1 and not folder:
        raise UsageError("several formats need --output-dir, or an --output for each")
    return Destination(chosen, tuple(files or ()), folder)


def given(context: typer.Context) -> Callable[[str], bool]:
    """Tells whether the user set an option."""
    return lambda name: getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
