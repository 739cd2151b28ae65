"""plait tag"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from plait.cli import options as shared
from plait.cli.terminal import Palette, console
from plait.corpus.manifest import read_lines
from plait.errors import UsageError
from plait.text.languages import language_codes
from plait.text.tagger import tag_words
from plait.text.words import split_words


def tag(
    text_file: Annotated[Path, typer.Argument(help="One utterance a line, or a manifest.")],
    languages: shared.Languages = None,
    as_json: shared.Json = False,
) -> None:
    """Give each word of a text its language."""
    codes = language_codes(languages)
    if not codes:
        raise UsageError("name the text's languages, as in --languages es,en")
    palette, results = Palette(codes), console(stderr=False)
    for line in read_lines(text_file):
        words = split_words(line)
        tagged = list(zip(words, tag_words(words, codes), strict=True))
        if as_json:
            entries = [
                {"text": word, "language": found.language}
                | ({"parts": list(map(asdict, found.parts))} if found.parts else {})
                for word, found in tagged
            ]
            print(json.dumps({"words": entries}, ensure_ascii=False))
        else:
            painted = (
                palette.paint(f"{w}/{found.language}", found.language) for w, found in tagged
            )
            results.print(Text(" ").join(painted))
