"""plait corpus split"""

from enum import StrEnum
from typing import Annotated

import typer

from plait.cli import options as shared
from plait.cli.corpus import common
from plait.cli.terminal import messages
from plait.corpus import split as splitting
from plait.corpus.manifest import read_corpus
from plait.errors import FileError, PlaitError, UsageError


class Apart(StrEnum):
    SPEAKER = "speaker"
    RECORDING = "recording"


def split(
    manifest: common.Manifest,
    output: common.Folder,
    dev: Annotated[float, typer.Option(min=0, max=1, help="Its share of the text.")] = 0.1,
    test: Annotated[float, typer.Option(min=0, max=1, help="Its share of the text.")] = 0.1,
    by: Annotated[
        Apart | None, typer.Option(help="Speakers, or recordings if there are fewer than six.")
    ] = None,
    seed: shared.Seed = 0,
    overwrite: shared.Overwrite = False,
) -> None:
    """Divide a manifest into train.tsv, dev.tsv and test.tsv that share no speaker."""
    if not dev + test < 1:
        raise UsageError("--dev and --test leave nothing to train on")
    shares = {"train": 1 - dev - test, "dev": dev, "test": test}
    utterances = read_corpus(manifest)
    files = {name: output / f"{name}.tsv" for name, share in shares.items() if share}
    common.check_outputs(list(files.values()), [manifest], overwrite=overwrite)
    try:
        result = splitting.split(utterances, shares, seed, by)
    except PlaitError as error:
        raise FileError(f"{manifest}: {error}") from error
    for name, part in result.parts.items():
        common.write(files[name], part)
    sharing = "; a speaker may be in several" if result.by == Apart.RECORDING else ""
    messages.print(f"No {result.by} is in two parts{sharing}.")
