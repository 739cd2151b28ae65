import os
import subprocess
import sys
from pathlib import Path

import pytest
from builders import EXAMPLE

from plait.cli.app import COMMANDS

ENGINES = {"av", "ctranslate2", "onnxruntime", "ray", "torch", "plait.pipeline.api"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "plait", *arguments]
    log = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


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
    imported = imported_by(*arguments.split())
    assert ("typer" in imported, imported & unwanted) == (True, set())


def test_converted_model_loads_without_the_converter(cli, tiny):
    imported = imported_by("transcribe", EXAMPLE, "-m", "tiny")
    assert imported & {"ctranslate2", "ctranslate2.specs", "torch"} == {"ctranslate2"}


def test_onnx_runtime_keeps_no_identifier_for_telemetry(tmp_path):
    """It writes one to the user's cache when it is imported, and starts sending later."""
    inherited = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    environment = inherited | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path))
    program = "from plait.engines.whisper.backend import cpu; cpu.signed_products_are_exact()"
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert not list(tmp_path.rglob("*icrosoft*"))
