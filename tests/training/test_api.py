"""What `train` checks before any work. None of it needs PyTorch."""

import inspect
import subprocess
import sys

import pytest
import typer

from plait.cli.app import application
from plait.errors import FileError, SettingError, UsageError
from plait.training.api import train
from plait.training.network_settings import NetworkSettings


def test_it_takes_every_option_of_the_command():
    command = typer.main.get_command(application("train")).commands["train"]
    options = {option.name for option in command.params}
    assert set(inspect.signature(train).parameters) == options | {"on_progress"}
    assert "ivector_size: The dimension of an i-vector." in train.__doc__


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"languages": []}, UsageError, "name the languages"),
        ({"languages": 5}, SettingError, "languages: should be"),
        ({"output": None}, SettingError, "output: "),
        ({"max_minutes": "long"}, SettingError, "max_minutes: should be a valid number"),
        ({"max_minutes": 0}, SettingError, "max_minutes: should be at least 0.1"),
        ({"minutes": 5}, SettingError, "unknown setting 'minutes'"),
        ({"engine": "rnnt"}, SettingError, "engine: should be 'whisper', 'ctc' or"),
        ({"augment": ["speed", "echo"]}, UsageError, "--augment takes any of"),
        ({"pool": "other.tsv:0"}, UsageError, "a weight lies above 0"),
        ({"network": "tdnn"}, UsageError, "--network works only with --engine hybrid"),
        ({"engine": "hybrid", "freeze": 0}, UsageError, "--freeze works only with --engine ctc"),
        ({"output": "."}, FileError, "holds other files"),
        ({"output": "notes.txt"}, FileError, "is a file"),
    ],
)
def test_mistakes_are_refused_and_nothing_is_written(
    tmp_path, monkeypatch, settings, error, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(error, match=message):
        train("t.tsv", **{"languages": "qu,es", "output": "m"} | settings)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_without_pytorch_one_line_names_the_extra(tmp_path):
    program = (
        "import sys; sys.modules['torch'] = None; import plait.training.hybrid.run\n"
        "from plait.training.api import train; train('t.tsv', languages='qu', output='m')"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert b"UsageError: training needs plait[train]" in done.stderr.splitlines()[-1]


def test_a_run_keeps_its_identity_with_more_time_but_not_with_other_settings(tmp_path):
    def identity(**settings):
        given = (tmp_path / "t.tsv",), tmp_path / "m", ("qu",)
        return NetworkSettings(*given, **settings).identity

    assert identity() == identity(max_minutes=9, threads=1, overwrite=True, text=(tmp_path,))
    changes = [{}, {"seed": 1}, {"epochs": 2}, {"letters": ":"}, {"augment": "none"}, {"freeze": 0}]
    assert len({ascii(identity(**change)) for change in changes}) == len(changes)
