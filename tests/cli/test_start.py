import subprocess
import sys
from pathlib import Path

import pytest

from plait.cli import COMMANDS

ENGINES = {"av", "ctranslate2", "onnxruntime", "ray", "torch", "plait.pipeline.api"}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_listed_command_is_there(cli, command):
    result = cli(command, "--help")
    assert (result.status, result.out.count("\n│") > 2) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--help", {*ENGINES, "numpy"}), ("score a.tsv a.tsv", {*ENGINES, "jinja2", "wordfreq"})],
)
def test_light_commands_import_little(cli, arguments, unwanted):
    Path("a.tsv").write_text("id\ttext\n1\t我想 book 一个 meeting\n", encoding="utf-8")
    command = [sys.executable, "-X", "importtime", "-m", "plait", *arguments.split()]
    log = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert ("typer" in imported, imported & unwanted) == (True, set())
