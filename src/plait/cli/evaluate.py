"""plait evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from plait.cli import options as shared
from plait.cli import scores
from plait.cli.terminal import complain, progress_bar
from plait.corpus.manifest import read_manifest, write_manifest
from plait.errors import AudioError
from plait.files import check_writable
from plait.pipeline.api import DEFAULT_MODEL, Device, load_rescorer, load_tagger, split_keywords
from plait.pipeline.outputs import refuse_to_replace
from plait.pipeline.progress import Options
from plait.pipeline.utterances import as_hypothesis, transcribe_utterances
from plait.scoring.comparison import Comparison
from plait.text.languages import language_codes


def evaluate(
    manifest: Annotated[Path, typer.Argument(help="A table with id, path and text columns.")],
    languages: shared.Languages = None,
    model: shared.Model = DEFAULT_MODEL,
    keywords: shared.Keywords = None,
    lm: shared.Lm = None,
    lm_weight: shared.LmWeight = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the hypotheses as TSV.")
    ] = None,
    overwrite: shared.Overwrite = False,
    embedded: scores.Embedded = None,
    any_script: scores.AnyScript = False,
    spoken: scores.Spoken = False,
    tagger: shared.TaggerFile = None,
    as_json: shared.Json = False,
    html: scores.Html = None,
    device: shared.DeviceOption = Device.AUTO,
    threads: shared.Threads = 0,
) -> None:
    """Transcribe a manifest and score the result. Without --languages, plait finds them."""
    options = Options(
        language_codes(languages),
        split_keywords(keywords or ()),
        tagger=load_tagger(tagger),
        rescorer=load_rescorer(lm, lm_weight),
    )
    report = scores.Report.prepare(embedded, html, any_script=any_script, as_json=as_json)
    references = read_manifest(manifest, with_audio=True)
    if output:
        refuse_to_replace([] if overwrite else [output])
        check_writable(output)
    recognizer = shared.open_model(model, device, threads)

    hypotheses = {}
    with progress_bar(manifest.name) as update:
        update(0)
        results = transcribe_utterances(references, recognizer, options)
        for count, (reference, result) in enumerate(results, start=1):
            if isinstance(result, AudioError):
                complain(f"{result}; {reference.id} counts as deleted")
            else:
                hypotheses[reference.id] = as_hypothesis(reference.id, result)
            update(count / len(references))

    if output:
        write_manifest(output, list(hypotheses.values()))
    found = Comparison.of(references, hypotheses, options.languages, options.tagger, spoken=spoken)
    report.show(f"{model} on {manifest.name}", found, engine=recognizer.engine)
    raise typer.Exit(bool(found.missing))
