"""plait tag"""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from plait.cli import options as shared
from plait.cli.palette import Palette
from plait.cli.terminal import console, emit, emit_json, messages
from plait.errors import UsageError, some
from plait.text.api import tag_many, train_tagger
from plait.text.languages import language_codes
from plait.text.loading import load_tagger


def tag(
    text_file: Annotated[Path, typer.Argument(help="Read one utterance a line, or a manifest.")],
    languages: shared.Languages = None,
    tagger: shared.TaggerFile = None,
    as_json: shared.Json = False,
    train: Annotated[
        bool, typer.Option("--train", help="Learn a tagger from the manifest's tags column.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the trained tagger here.")
    ] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Give each word of a text its language, or train a tagger to."""
    codes = language_codes(languages)
    if train != bool(output) or (train and tagger):
        raise UsageError("to train, give --train and --output, and no --tagger")
    if train:
        with messages.status("Training"):
            result = train_tagger(text_file, output, languages=codes, overwrite=overwrite)
        if result.left_out:
            ids, cause = some(result.left_out), "word lists contradict their tags"
            messages.print(f"{text_file}: left out {ids}, as {cause}", style="yellow")
        learned = ", ".join(result.tagger.languages)
        messages.print(f"Wrote {output}: {learned}, from {result.words} words")
        return
    trained = load_tagger(tagger)
    palette, results = Palette(trained.languages if trained else codes), console(stderr=False)
    has_colours = bool(results.color_system)
    for words in tag_many(text_file, languages, tagger=trained):
        if as_json:
            emit_json(words.to_dict())
        elif not has_colours:  # rendering would take longer than the tagging
            emit(" ".join(f"{word.text}/{word.language}" for word in words))
        else:
            painted = (palette.paint(f"{w.text}/{w.language}", w.language) for w in words)
            results.print(Text(" ").join(painted))
