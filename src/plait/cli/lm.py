"""plait lm"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from plait.cli.models import running_models
from plait.cli.options import Json, option, typed
from plait.cli.settings import with_keywords, with_settings
from plait.cli.terminal import emit_all, emit_json, messages, show, stage_bars, table
from plait.errors import some
from plait.lm import api, store
from plait.lm.settings import GenerationSettings, LmTrainingSettings
from plait.options import Options
from plait.scoring.summary import percent

app = Typer(no_args_is_help=True)

Model = Annotated[Path, Argument(help="A model from `plait lm train` or `mix`, or any ARPA file.")]
Text = Annotated[Path, Argument(help="A text with one utterance on each line, or a manifest.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write; .arpa gives ARPA.")]
TextOutput = Annotated[Path | None, Option("--output", "-o", help="Write the text to this file.")]
Against = Annotated[list[Path] | None, Option(help="Compare with this model, on tokens all know.")]


@app.command()
@with_settings(LmTrainingSettings)
@with_keywords(
    api.train,
    vocabulary=option(Path, "Take the tokens, units and languages of this model."),
    monolingual=option(list[Path], "Interpolate a dual model with this text."),
    dev=option(Path, "Weigh --monolingual, or pick the best epoch, on this text."),
    pretrain=option(list[Path], "Pretrain a neural model on this text."),
)
def train(
    context: Context,
    texts: Annotated[list[Path], Argument(help="Texts with one utterance a line, or manifests.")],
    output: Output,
    **settings: Any,
) -> None:
    """Train a language model. The neural kinds need the train extra."""
    with stage_bars() as on_progress:
        settings = typed(context, settings)
        result = api.train(texts, output=output, on_progress=on_progress, **settings)
    named = ", ".join(result.languages) or "no named language"
    messages.print(
        f"Wrote {output}: {result.vocabulary_size:,} different tokens in {named}, "
        f"from {result.tokens:,} in {result.utterances:,} utterances"
    )


@app.command()
@with_keywords(api.perplexity)
def perplexity(
    model: Model, text: Text, against: Against = None, as_json: Json = False, **settings: Any
) -> None:
    """Measure perplexity: overall, at the switches, and within each language."""
    report = api.perplexity(model, text, against=against, **settings)
    if as_json:
        emit_json(report.to_dict())
        return
    columns = [report.breakdown(), *(baseline.result.breakdown() for baseline in report.against)]
    rows = (
        [name, part.scored, *(_decimal(column[name].perplexity) for column in columns)]
        for name, part in columns[0].items()
    )
    headings = [f">{path.name}" for path in (model, *against)] if against else [">Perplexity"]
    show(table(["Text", ">Scored", *headings], rows))
    show(
        f"{report.oov} of {report.tokens} tokens ({report.oov_rate:.1%}) are out of vocabulary"
        f"{' for some model' if against else ''}, and are not scored."
    )
    for path, baseline in zip(against or (), report.against, strict=True):
        if interval := baseline.ratio_interval:
            show(
                f"{model.name} has {baseline.ratio:.3f} times the perplexity of "
                f"{path.name} (95% interval: {interval[0]:.3f} to {interval[1]:.3f})."
            )


@app.command()
@with_keywords(api.mix)
def mix(
    models: Annotated[list[Path], Argument(help="Two or more models, of any kinds.")],
    output: Output,
    dev: Annotated[Path | None, Option(help="Fit the weights on this held-out text.")] = None,
    weights: Annotated[str | None, Option(metavar="0.7,0.3", help="Use these weights.")] = None,
    **settings: Any,
) -> None:
    """Interpolate models. The result holds them all, and knows every word that any of them does."""
    result = api.mix(models, dev=dev, weights=weights or None, output=output, **settings)
    rows = zip(models, (f"{weight:.3f}" for weight in result.weights), strict=True)
    show(table(["Model", ">Weight"], rows))
    fit = f"; its perplexity on {dev} is {result.dev_perplexity:.1f}" if dev else ""
    messages.print(f"Wrote {output}{', merged into one model' if store.is_arpa(output) else fit}")


@app.command()
@with_settings(GenerationSettings)
@with_keywords(
    api.generate,
    dictionary=option(list[Path], "Translate by CC-CEDICT, or by two columns."),
    like=option(Path, "Learn what to translate from this text."),
)
def generate(
    context: Context,
    source: Annotated[Path, Argument(help="A model to sample, or monolingual text to translate.")],
    output: TextOutput = None,
    **settings: Any,
) -> None:
    """Sample mixed text from a model, or make it by translation. A .tsv output is a manifest."""
    with stage_bars() as on_progress:
        settings = typed(context, settings)
        result = api.generate(source, output=output, on_progress=on_progress, **settings)
    if output:
        messages.print(f"Wrote {output}", style="dim")
    else:
        _emit_lines(result.lines)
    if total := result.source_utterances:
        messages.print(f"Made {len(result.utterances):,} mixed utterances from {total:,}")


@app.command()
@with_keywords(api.normalize)
def normalize(text: Text, output: TextOutput = None, **settings: Any) -> None:
    """Write numbers, money, times and dates out in the language around them."""
    result = api.normalize(text, output=output or _emit_lines, **settings)
    if output:
        messages.print(f"Wrote {output}", style="dim")
    left = f", and left {sum(result.left.values()):,} alone: {some(list(result.left))}"
    messages.print(f"{text}: wrote out {result.spelled:,}{left if result.left else ''}")


@app.command()
@with_keywords(api.export, prune=option(float, "Prune n-grams, as in training.", min=0, max=1))
def export(
    model: Model,
    output: Annotated[
        Path, Option("--output", "-o", help="Name it .arpa, .arpa.gz, .fst, .fst.txt or .lm.")
    ],
    **settings: Any,
) -> None:
    """Write a model as ARPA, as an OpenFst grammar, or in plait's format, which loads fastest."""
    result = api.export(model, output, **settings)
    if result.is_merged:
        messages.print("Merged the mixture into one model, which scores a little differently.")
    messages.print(f"Wrote {' and '.join(map(str, result.files))}")


@app.command()
@with_settings(Options, without=api.NOT_FOR_TUNING)
def tune(
    lm: Annotated[Path, Argument(help="A language model's file.")],
    manifest: Annotated[Path, Argument(help="Development speech: id, path and text.")],
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Find the --lm-weight that gives the fewest errors on development speech."""
    with running_models() as on_progress:
        result = api.tune(manifest, lm, on_progress=on_progress, **settings)
    if as_json:
        emit_json(result.to_dict())
        return
    rows = [(weight, total.errors, percent(total.mer)) for weight, total in result.counts.items()]
    show(table([">Weight", ">Errors", ">MER"], rows))
    show(f"Use --lm-weight {result.weight}" if result.weight else "This model does not help here.")


def _emit_lines(lines: Iterable[str]) -> None:
    emit_all(f"{line}\n" for line in lines)


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"
