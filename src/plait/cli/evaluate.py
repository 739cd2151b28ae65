"""plait evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from plait.cli import options as shared
from plait.cli.score import show
from plait.cli.terminal import complain, progress_bar
from plait.corpus.manifest import read_manifest, write_texts
from plait.errors import AudioError
from plait.files import check_writable
from plait.pipeline.api import DEFAULT_MODEL, Device, split_keywords
from plait.pipeline.outputs import refuse_to_replace
from plait.pipeline.progress import Options
from plait.pipeline.utterances import as_hypothesis, transcribe_utterances
from plait.scoring import mer
from plait.text.languages import language_codes


def evaluate(
    manifest: Annotated[Path, typer.Argument(help="A table with id, path and text columns.")],
    languages: shared.Languages = None,
    model: shared.Model = DEFAULT_MODEL,
    keywords: shared.Keywords = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the hypotheses as TSV.")
    ] = None,
    overwrite: shared.Overwrite = False,
    as_json: shared.Json = False,
    device: shared.DeviceOption = Device.AUTO,
    threads: shared.Threads = 0,
) -> None:
    """Transcribe a manifest and score the result. Without --languages, plait finds them."""
    options = Options(language_codes(languages), split_keywords(keywords or ()))
    references = read_manifest(manifest, with_audio=True)
    if output:
        refuse_to_replace([] if overwrite else [output])
        check_writable(output)
    recognizer = shared.open_model(model, device, threads)

    hypotheses, texts = {}, {}
    with progress_bar(manifest.name) as update:
        update(0)
        results = transcribe_utterances(references, recognizer, options)
        for count, (reference, result) in enumerate(results, start=1):
            if isinstance(result, AudioError):
                complain(f"{result}; {reference.id} counts as deleted")
            else:
                hypotheses[reference.id] = as_hypothesis(reference, result)
                texts[reference.id] = result.text
            update(count / len(references))

    score = mer.score(references, hypotheses, options.languages)
    show(score, as_json=as_json, engine=recognizer.engine)
    if output:
        write_texts(output, texts)
    raise typer.Exit(bool(score.missing))
