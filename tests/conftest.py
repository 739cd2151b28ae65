import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import settings
from servers import GOOGLE_KEY, google_stand_in

import plait
from plait.cli import main
from plait.corpus.manifest import read_manifest, write_manifest
from plait.diarization.diarizer import load_diarizer
from plait.engines.hybrid.kaldi import KaldiError, require_kaldi
from plait.pipeline.loading import last_model

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


SLOW_MARKERS = ("model", "browser", "kaldi", "ray", "install")
MARKERS_BY_FIXTURE = {"tiny": "model", "small": "model", "turbo": "model", "with_kaldi": "kaldi"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that have a marker")


def pytest_configure(config):
    if config.option.quick:
        config.option.markexpr = f"not ({' or '.join(SLOW_MARKERS)})"


def pytest_itemcollected(item):
    for fixture in MARKERS_BY_FIXTURE.keys() & item.fixturenames:
        item.add_marker(MARKERS_BY_FIXTURE[fixture])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("PLAIT_TEST_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Models are converted afresh, and the user's own cache and keys are left alone."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAIT_CACHE", str(folder))
        for name in ("PLAIT_API_KEY", "PLAIT_GOOGLE_API_KEY", "PLAIT_REMOTE_API_KEY"):
            patch.delenv(name, raising=False)
        yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("PLAIT_TEST_DATA"):
        pytest.skip("PLAIT_TEST_DATA is not set")
    return Path(os.environ["PLAIT_TEST_DATA"])


@pytest.fixture(scope="session")
def tiny():
    return plait.load_model("tiny", device="cpu")


@pytest.fixture(scope="session")
def small():
    return plait.load_model("small", device="cpu")


@pytest.fixture(scope="module")
def turbo(data):
    """The default model. It is large, so only those who have the real speech download it."""
    return plait.load_model(device="cpu")


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between retries, which pass on a clock of their own."""
    taken = []
    monkeypatch.setattr("plait.pipeline.translate.sleep", taken.append)
    monkeypatch.setattr("plait.pipeline.translate.monotonic", lambda: sum(taken))
    return taken


@pytest.fixture
def google(monkeypatch, pauses):
    with google_stand_in() as server:
        monkeypatch.setenv("PLAIT_GOOGLE_URL", server.url)
        monkeypatch.setenv("PLAIT_GOOGLE_API_KEY", GOOGLE_KEY)
        yield server


@pytest.fixture(scope="session")
def stock_converter():
    """CTranslate2's own, in an environment that has PyTorch and Transformers."""
    path = os.environ.get("PLAIT_TEST_CONVERTER") or pytest.skip("PLAIT_TEST_CONVERTER is not set")
    return Path(path)


@pytest.fixture(scope="session")
def speaker_models():
    try:
        load_diarizer()
    except plait.ModelError as error:
        pytest.skip(f"{error}; tests/make_speaker_model.py makes one")


@pytest.fixture(scope="session")
def with_kaldi():
    try:
        require_kaldi()
    except KaldiError as error:
        pytest.skip(str(error))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        last_model.clear()  # as in a new process
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def kichwa(data, tmp_path_factory):
    """Manifests of a few short clips."""
    folder = tmp_path_factory.mktemp("kichwa")
    train, dev = (
        [own for own in read_manifest(data / f"qu-es/{name}.tsv") if 20 < len(own.text) < 70]
        for name in ("train", "dev")
    )
    sets = {"train": train[:150], "few": train[:8], "pool": train[8:14], "dev": dev[:12]}
    sets["untagged"] = [replace(own, tags=()) for own in train[:12]]
    for name, rows in sets.items():
        write_manifest(folder / f"{name}.tsv", rows)
    return folder
