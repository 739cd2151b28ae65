"""plait evaluate"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from plait.cli import models, scores
from plait.cli import options as shared
from plait.cli.terminal import complain, progress_bar
from plait.corpus.manifest import read_manifest, write_manifest
from plait.engines.loading import engine_of
from plait.files import check_writable
from plait.pipeline.api import DEFAULT_MODEL, Device, split_keywords
from plait.pipeline.batch.runs import outcomes
from plait.pipeline.batch.setup import Setup
from plait.pipeline.outputs import refuse_to_replace
from plait.pipeline.utterances import as_hypothesis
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
    device: models.DeviceOption = Device.AUTO,
    threads: shared.Threads = 0,
    ray: models.Ray = None,
    workers: models.Workers = 0,
) -> None:
    """Transcribe a manifest and score the result. Without --languages, plait finds them."""
    setup = Setup(
        model=model,
        languages=language_codes(languages),
        keywords=split_keywords(keywords or ()),
        tagger=tagger,
        lm=lm,
        lm_weight=lm_weight,
        device=device,
        threads=threads,
    )
    options, cluster = setup.options(), models.open_cluster(ray, workers)
    report = scores.Report.prepare(embedded, html, any_script=any_script, as_json=as_json)
    references = read_manifest(manifest, with_audio=True)
    if output:
        refuse_to_replace([] if overwrite else [output])
        check_writable(output)

    # File by file, so that a long recording is decoded once for all its stretches.
    ordered = sorted(references, key=lambda own: str(own.path))
    if cluster:
        results = ((ordered[index], own) for index, own in cluster.outcomes(ordered, setup))
    else:
        results = outcomes(ordered, models.open_model(model, device, threads), options)
    hypotheses = {}
    with closing(results), progress_bar(manifest.name) as update:
        update(0)
        for count, (reference, result) in enumerate(results, start=1):
            if result.failure or not result.transcript:
                complain(f"{result.failure}; {reference.id} counts as deleted")
            else:
                hypotheses[reference.id] = as_hypothesis(reference.id, result.transcript)
            update(count / len(references))

    if output:
        write_manifest(output, [hypotheses[own.id] for own in references if own.id in hypotheses])
    found = Comparison.of(references, hypotheses, options.languages, options.tagger, spoken=spoken)
    report.show(f"{model} on {manifest.name}", found, engine=engine_of(model))
    raise typer.Exit(bool(found.missing))
