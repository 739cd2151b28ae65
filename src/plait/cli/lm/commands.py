"""plait lm train, perplexity, mix, generate, normalize and export"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from plait.cli import options as shared
from plait.cli.settings import with_settings
from plait.cli.terminal import console, emit_all, emit_json, messages, stage_bars, table
from plait.errors import some
from plait.lm import api, store
from plait.lm.settings import GenerationSettings, LmTrainingSettings

app = Typer(no_args_is_help=True)

Model = Annotated[Path, Argument(help="A model from `plait lm train` or `mix`, or any ARPA file.")]
Text = Annotated[Path, Argument(help="A text with one utterance on each line, or a manifest.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write; .arpa gives ARPA.")]
TextOutput = Annotated[Path | None, Option("--output", "-o", help="Write the text to this file.")]
Paths = list[Path] | None


@app.command()
@with_settings(LmTrainingSettings)
def train(
    context: Context,
    texts: Annotated[list[Path], Argument(help="Texts with one utterance a line, or manifests.")],
    output: Output,
    languages: shared.Languages = None,
    vocabulary: Annotated[
        Path | None, Option(help="Take the tokens, units and languages of this model.")
    ] = None,
    monolingual: Annotated[Paths, Option(help="Interpolate a dual model with this text.")] = None,
    dev: Annotated[
        Path | None, Option(help="Weigh --monolingual, or pick the best epoch, on this text.")
    ] = None,
    pretrain: Annotated[Paths, Option(help="Pretrain a neural model on this text.")] = None,
    tagger: shared.TaggerFile = None,
    overwrite: shared.Overwrite = False,
    **settings: Any,
) -> None:
    """Train a language model. The neural kinds need the train extra."""
    with stage_bars() as on_progress:
        result = api.train(
            texts,
            languages=languages,
            output=output,
            vocabulary=vocabulary,
            monolingual=monolingual,
            dev=dev,
            pretrain=pretrain,
            tagger=tagger,
            overwrite=overwrite,
            on_progress=on_progress,
            **shared.typed(context, settings),
        )
    named = ", ".join(result.languages) or "no named language"
    messages.print(
        f"Wrote {output}: {result.vocabulary_size:,} different tokens in {named}, "
        f"from {result.tokens:,} in {result.utterances:,} utterances"
    )


@app.command()
def perplexity(
    model: Model,
    text: Text,
    against: Annotated[Paths, Option(help="Compare with this model, on tokens all know.")] = None,
    languages: shared.Languages = None,
    tagger: shared.TaggerFile = None,
    as_json: shared.Json = False,
) -> None:
    """Measure perplexity: overall, at the switches, and within each language."""
    report = api.perplexity(model, text, against=against, languages=languages, tagger=tagger)
    if as_json:
        emit_json(report.to_dict())
        return
    columns = [report.breakdown(), *(baseline.result.breakdown() for baseline in report.against)]
    rows = (
        [name, part.scored, *(_decimal(column[name].perplexity) for column in columns)]
        for name, part in columns[0].items()
    )
    headings = [f">{path.name}" for path in (model, *against)] if against else [">Perplexity"]
    results = console(stderr=False)
    results.print(table(["Text", ">Scored", *headings], rows))
    results.print(
        f"{report.oov} of {report.tokens} tokens ({report.oov_rate:.1%}) are out of vocabulary"
        f"{' for some model' if against else ''}, and are not scored."
    )
    for path, baseline in zip(against or (), report.against, strict=True):
        if interval := baseline.ratio_interval:
            results.print(
                f"{model.name} has {baseline.ratio:.3f} times the perplexity of "
                f"{path.name} (95% interval: {interval[0]:.3f} to {interval[1]:.3f})."
            )


@app.command()
def mix(
    models: Annotated[list[Path], Argument(help="Two or more models, of any kinds.")],
    output: Output,
    dev: Annotated[Path | None, Option(help="Fit the weights on this held-out text.")] = None,
    weights: Annotated[str | None, Option(metavar="0.7,0.3", help="Use these weights.")] = None,
    languages: shared.Languages = None,
    tagger: shared.TaggerFile = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Interpolate models. The result holds them all, and knows every word that any of them does."""
    result = api.mix(
        models,
        dev=dev,
        weights=weights or None,
        output=output,
        languages=languages,
        tagger=tagger,
        overwrite=overwrite,
    )
    rows = zip(models, (f"{weight:.3f}" for weight in result.weights), strict=True)
    console(stderr=False).print(table(["Model", ">Weight"], rows))
    fit = f"; its perplexity on {dev} is {result.dev_perplexity:.1f}" if dev else ""
    messages.print(f"Wrote {output}{', merged into one model' if store.is_arpa(output) else fit}")


@app.command()
@with_settings(GenerationSettings)
def generate(
    context: Context,
    source: Annotated[Path, Argument(help="A model to sample, or monolingual text to translate.")],
    output: TextOutput = None,
    dictionary: Annotated[Paths, Option(help="Translate by CC-CEDICT, or by two columns.")] = None,
    like: Annotated[Path | None, Option(help="Learn what to translate from this text.")] = None,
    languages: shared.Languages = None,
    overwrite: shared.Overwrite = False,
    **settings: Any,
) -> None:
    """Sample mixed text from a model, or make it by translation. A .tsv output is a manifest."""
    with stage_bars() as on_progress:
        result = api.generate(
            source,
            dictionary=dictionary,
            like=like,
            languages=languages,
            output=output,
            overwrite=overwrite,
            on_progress=on_progress,
            **shared.typed(context, settings),
        )
    if output:
        messages.print(f"Wrote {output}", style="dim")
    else:
        _emit_lines(result.lines)
    if total := result.source_utterances:
        messages.print(f"Made {len(result.utterances):,} mixed utterances from {total:,}")


@app.command()
def normalize(
    text: Text,
    languages: shared.Languages = None,
    output: TextOutput = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write numbers, money, times and dates out in the language around them."""
    destination = output or _emit_lines
    result = api.normalize(text, languages=languages, output=destination, overwrite=overwrite)
    if output:
        messages.print(f"Wrote {output}", style="dim")
    left = f", and left {sum(result.left.values()):,} alone: {some(list(result.left))}"
    messages.print(f"{text}: wrote out {result.spelled:,}{left if result.left else ''}")


@app.command()
def export(
    model: Model,
    output: Annotated[
        Path, Option("--output", "-o", help="Name it .arpa, .arpa.gz, .fst, .fst.txt or .lm.")
    ],
    prune: Annotated[float, Option(min=0, max=1, help="Prune n-grams, as in training.")] = 0.0,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write a model as ARPA, as an OpenFst grammar, or in plait's format, which loads fastest."""
    result = api.export(model, output, prune=prune, overwrite=overwrite)
    if result.is_merged:
        messages.print("Merged the mixture into one model, which scores a little differently.")
    messages.print(f"Wrote {' and '.join(map(str, result.files))}")


def _emit_lines(lines: Iterable[str]) -> None:
    emit_all(f"{line}\n" for line in lines)


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"
