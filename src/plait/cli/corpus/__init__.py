"""plait corpus"""

import typer

from plait.cli.corpus import augment, exchange, splice, split, stats

app = typer.Typer(no_args_is_help=True)
app.command("import")(exchange.import_)
for command in (exchange.export, stats.stats, split.split, splice.splice, augment.augment):
    app.command()(command)
