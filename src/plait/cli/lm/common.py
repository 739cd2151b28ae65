"""The arguments that the language-model commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[Path, Argument(help="A model from `plait lm train` or `mix`, or any ARPA file.")]
Text = Annotated[Path, Argument(help="A text with one utterance on each line, or a manifest.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write; .arpa gives ARPA.")]
TextOutput = Annotated[Path | None, Option("--output", "-o", help="Write the text to this file.")]
