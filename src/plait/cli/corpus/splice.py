"""plait corpus splice"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from plait.audio import Samples
from plait.cli import models
from plait.cli import options as shared
from plait.cli.corpus import common
from plait.cli.terminal import progress_bar
from plait.corpus.manifest import Utterance, read_manifest, write_manifest
from plait.corpus.splicing import splicer
from plait.corpus.splicing.sources import MIN_TOKENS
from plait.corpus.splicing.strategies import Strategy
from plait.corpus.tokens import usual_languages
from plait.errors import UsageError
from plait.files import check_outputs, replacing_folder
from plait.pipeline.api import ALIGNING_MODEL, Device
from plait.pipeline.forced import SPLICING_CONFIDENCE, trusted_words
from plait.text.languages import language_codes
from plait.types.transcript import Word


def splice(
    first: Annotated[Path, typer.Argument(help="A manifest of speech in one language.")],
    second: Annotated[Path, typer.Argument(help="A manifest of speech in another.")],
    output: common.Folder,
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="Utterances to make.")],
    strategy: Annotated[Strategy, typer.Option(case_sensitive=False)] = Strategy.RANDOM,
    languages: Annotated[
        str | None,
        typer.Option("--languages", "-l", metavar="hi,mr", help="Theirs, if they do not say."),
    ] = None,
    model: shared.Model = ALIGNING_MODEL,
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, help="Sources that align worse are dropped.")
    ] = SPLICING_CONFIDENCE,
    min_tokens: Annotated[int, typer.Option(min=1, help="In each piece.")] = MIN_TOKENS,
    seed: shared.Seed = 0,
    overwrite: shared.Overwrite = False,
    device: models.DeviceOption = Device.AUTO,
    threads: shared.Threads = 0,
) -> None:
    """Make mixed speech: join the start of a sentence to the end of one in another language."""
    paths = first, second
    corpora = [read_manifest(path, with_audio=True) for path in paths]
    codes = language_codes(languages) or tuple(map(_language, paths, corpora))
    if len(set(codes)) != 2:
        raise UsageError("splicing needs two different languages, one for each manifest")
    manifest, pieces = output / "manifest.tsv", output / "pieces.tsv"
    check_outputs([manifest, pieces, output / "audio"], paths, overwrite=overwrite)
    common.check_audio_is_elsewhere(output / "audio", [*corpora[0], *corpora[1]])
    recognizer = models.open_model(model, device, threads)

    def align(utterance: Utterance, language: str, samples: Samples) -> Sequence[Word] | None:
        return trusted_words(utterance, language, samples, recognizer, min_confidence)

    one, other = (
        splicer.Pool(*own, align, min_tokens) for own in zip(paths, codes, corpora, strict=True)
    )
    made = []
    with replacing_folder(output / "audio") as draft, progress_bar("Splicing") as update:
        for spliced in splicer.splice((one, other), strategy, count, draft, seed):
            made.append(spliced)
            update(len(made) / count)
    write_manifest(pieces, [piece for spliced in made for piece in spliced.pieces])
    common.write(manifest, common.moved([spliced.utterance for spliced in made], output / "audio"))
    for pool in (one, other):
        common.report_left_out(pool.name, pool.dropped)


def _language(path: Path, utterances: Sequence[Utterance]) -> str:
    declared = Counter(code for utterance in utterances for code in utterance.languages)
    codes = [code for code, _ in declared.most_common(1)] or usual_languages(utterances)
    if len(codes) != 1:
        raise UsageError(f"{path}: does not say what its language is; give --languages")
    return codes[0]
