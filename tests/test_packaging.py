"""The wheel, on the oldest and the newest Python that it claims, with the newest dependencies."""

import json
import os
import subprocess
import tomllib

import pytest
from builders import EXAMPLE, ROOT, error_rate, program

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([program("uv"), "build", "-q", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(params=[PYTHONS[0], PYTHONS[-1]])
def python(request):
    if subprocess.run(
        [program("uv"), "python", "find", "-q", "--system", request.param]
    ).returncode:
        pytest.skip(f"Python {request.param} is not installed")
    return request.param


@pytest.fixture
def run(python, tmp_path):
    """Runs a command in a new environment that holds only the given requirement."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(requirement, *command, status=0):
        uv = [program("uv"), "run", "-q", "--isolated", "--no-project", "--python", python]
        options = {"cwd": tmp_path, "env": variables, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run([*uv, "--with", requirement, *command], **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_the_claimed_pythons_are_the_tested_ones():
    assert PROJECT["requires-python"] == f">={PYTHONS[0]},<3.{int(PYTHONS[-1][2:]) + 1}"


@pytest.mark.model
def test_the_wheel_transcribes_with_nothing_else_installed(run, wheel, tmp_path):
    run(wheel, "plait", "transcribe", EXAMPLE, "-m", "tiny", "-o", "a.html", "-o", "a.json")
    first = json.loads((tmp_path / "a.json").read_bytes())["segments"][0]["text"]
    assert error_rate("Good morning everyone, and thank you for coming.", first) < 0.3
    (tmp_path / "t.txt").write_text("मी घरी जात आहे", encoding="utf-8")
    assert "आहे/mr" in run(wheel, "plait", "tag", "t.txt", "-l", "hi,mr")
    run(wheel, "plait", "lexicon", "build", "t.txt", "-l", "hi,mr", "-o", "lexicon.tsv")
    assert "aː_mr ɦ_mr eː_mr" in (tmp_path / "lexicon.tsv").read_text(encoding="utf-8")
    assert "plait[server]" in run(wheel, "plait", "serve", status=2)
    find = "import importlib.util as u; print(u.find_spec('torch'), u.find_spec('pytest'))"
    assert run(wheel, "python", "-c", find).split() == ["None", "None"]


@pytest.mark.parametrize("platform", ["x86_64-pc-windows-msvc", "aarch64-apple-darwin", "linux"])
@pytest.mark.parametrize("version", PYTHONS)
def test_every_dependency_has_a_wheel(version, platform):
    extras = [f"--extra={name}" for name in ("cuda", "hybrid", "ray", "server", "train")]
    target = [f"--python-version={version}", f"--python-platform={platform}", "--only-binary=:all:"]
    command = [program("uv"), "pip", "compile", "-q", ROOT / "pyproject.toml", *extras, *target]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}  # ONNX Runtime's oldest
    done = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
