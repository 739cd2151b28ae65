"""plait evaluate"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from plait.batch.hypotheses import Hypotheses
from plait.batch.runs import outcomes
from plait.batch.setup import Setup
from plait.cli import models, scores
from plait.cli import options as shared
from plait.cli.letters import Letters
from plait.cli.terminal import complain, messages, progress_bar
from plait.corpus.manifest import read_manifest, render_manifest, write_manifest
from plait.engines.letters import letters_of
from plait.engines.loading import engine_of
from plait.errors import UsageError
from plait.files import check_outputs, encoded
from plait.pipeline.api import DEFAULT_MODEL, Device, split_keywords
from plait.pipeline.checkpoint import discard_old_checkpoints
from plait.pipeline.outputs import remove_partials, write_partial
from plait.scoring.comparison import Comparison
from plait.text.languages import language_codes
from plait.text.tokens import Tokenizer


def evaluate(
    manifest: Annotated[Path, typer.Argument(help="A table with id, path and text columns.")],
    languages: shared.Languages = None,
    model: shared.Model = DEFAULT_MODEL,
    keywords: shared.Keywords = None,
    prompt: shared.Prompt = "",
    verbatim: shared.Verbatim = False,
    lm: shared.Lm = None,
    lm_weight: shared.LmWeight = None,
    track: shared.Track = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the hypotheses as TSV.")
    ] = None,
    overwrite: shared.Overwrite = False,
    resume: shared.Resume = False,
    embedded: scores.Embedded = None,
    any_script: scores.AnyScript = False,
    spoken: scores.Spoken = False,
    letters: Letters = "",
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
        prompt=prompt,
        tagger=tagger,
        lm=lm,
        lm_weight=lm_weight,
        device=device,
        threads=threads,
        track=track,
        verbatim=verbatim,
    )
    discard_old_checkpoints()
    options, cluster = setup.options(), models.open_cluster(ray, workers, setup.streams)
    report = scores.Report.prepare(embedded, html, any_script=any_script, as_json=as_json)
    letters = Tokenizer(letters or letters_of(model)).letters  # refused now, if at all
    references = read_manifest(manifest, with_audio=True)
    inputs = [*setup.files, *(reference.path for reference in references)]
    check_outputs([output] if output else [], inputs, overwrite=overwrite)
    if output and html and output.resolve() == html.resolve():
        raise UsageError(f"{html}: give --output and --html different files")

    hypotheses = Hypotheses(manifest, references, setup, resume=resume)
    # File by file, so that a long recording is decoded once for all its stretches.
    left = sorted((row for row in references if row not in hypotheses), key=lambda r: str(r.path))
    if cluster:
        results = ((left[index], outcome) for index, outcome in cluster.outcomes(left, setup))
    else:
        results = outcomes(left, models.open_model(model, device, threads), options)
    try:
        with closing(results), progress_bar(manifest.name) as update:
            update(0)
            for count, (reference, result) in enumerate(results, start=1):
                if result.failure or not result.transcript:
                    complain(f"{result.failure}; {reference.id} counts as deleted")
                else:
                    hypotheses.add(reference, result.transcript)
                update(count / len(left))
        if output:
            write_manifest(output, list(hypotheses.by_id().values()))
            remove_partials(output, manifest)
        comparison = Comparison.of(
            references,
            hypotheses.by_id(),
            options.languages,
            options.tagger,
            spoken=spoken,
            letters=letters,
        )
        report.show(f"{model} on {manifest.name}", comparison, engine=engine_of(model))
    except BaseException:
        _keep_partial(hypotheses, manifest, len(references), output)
        raise
    hypotheses.discard()
    raise typer.Exit(bool(comparison.missing))


def _keep_partial(hypotheses: Hypotheses, manifest: Path, total: int, output: Path | None) -> None:
    """It prints no score, which would be taken for the whole manifest's."""
    if not (done := list(hypotheses.by_id().values())):
        return
    hypotheses.save()
    if output and len(done) < total:
        content = encoded(render_manifest(done, output.parent))
        messages.print(f"Wrote {write_partial(output, content, manifest)}", style="dim")
    complain(
        f"{manifest}: stopped after {len(done)} of {total} utterances; "
        "the same command with --resume goes on from there"
    )
