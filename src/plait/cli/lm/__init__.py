"""plait lm"""

import typer

from plait.cli.lm import export, generate, mix, normalize, perplexity, train, tune

app = typer.Typer(no_args_is_help=True)
for command in (
    train.train,
    perplexity.perplexity,
    mix.mix,
    generate.generate,
    normalize.normalize,
    export.export,
    tune.tune,
):
    app.command()(command)
