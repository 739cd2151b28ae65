"""plait lm"""

from plait.cli.lm import commands, tune

app = commands.app
app.command()(tune.tune)
