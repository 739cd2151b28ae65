"""Against a real Ray on loopback. Ray is set up once for a process, so each run has its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest
from builders import EXAMPLE, RATE, samples_of, write_wav

from plait.batch.cluster import WorkerPool
from plait.errors import ClusterError
from plait.options import Device, Options

MODEL = ["-m", "tiny", "-l", "es,en"]


@pytest.fixture(scope="module")
def proxy():
    """Any HTTP request for another host ends here."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture(scope="module")
def environment(proxy, tiny):
    url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
    proxies = {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1,localhost"}
    with tempfile.TemporaryDirectory() as short:  # the paths of Ray's sockets have a limit
        yield (
            os.environ
            | proxies
            | {k.upper(): v for k, v in proxies.items()}
            | {"RAY_TMPDIR": short}
        )


@pytest.fixture
def clips(tmp_path):
    samples = samples_of(EXAMPLE)
    for n in range(6):
        write_wav(tmp_path / f"audio/{n % 2}/clip{n}.wav", samples[n * RATE :][: 3 * RATE])
    rows = [f"{path.stem}\t{path}\tgood morning" for path in sorted(tmp_path.rglob("*.wav"))]
    (tmp_path / "clips.tsv").write_text("\n".join(["id\tpath\ttext", *rows]))


def start(environment, *arguments):
    command = [sys.executable, "-m", "plait", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores Ctrl-C, and so would what it starts.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return psutil.Popen(command, env=environment, preexec_fn=heed, **pipes)


def busy_worker(driver):
    while driver.poll() is None:
        for child in driver.children(recursive=True):
            with suppress(psutil.Error):
                has_model = any("onnxruntime" in own.path for own in child.memory_maps())
                if has_model and "Worker" in " ".join(child.cmdline()):
                    return child
        time.sleep(0.1)
    raise AssertionError(driver.communicate()[1])


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


@pytest.mark.ray
def test_killed_worker_loses_nothing_and_ray_stays_on_this_machine(cli, clips, environment, proxy):
    Path("audio/broken.mp3").write_text("not audio")
    command = ["transcribe", "audio", *MODEL, "-f", "json,srt"]
    assert cli(*command, "-d", "here").status == 1
    driver = start(environment, *command, "-d", "there", "--ray", "local", "--threads", "1")
    worker = busy_worker(driver)
    listening = set()
    for child in driver.children(recursive=True):
        with suppress(psutil.Error):
            listening |= {c.laddr.ip for c in child.net_connections() if c.status == "LISTEN"}
    worker.kill()
    messages = driver.communicate()[1]

    assert driver.returncode == 1
    assert contents("there") == contents("here")
    assert messages.count("Wrote ") == len(contents("here")) == 12
    assert "\n  audio/broken.mp3: cannot be read" in messages
    assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
    with pytest.raises(BlockingIOError):
        proxy.accept()
    assert "6 already finished" in cli(*command, "-d", "there", "--resume").err


def upon_opening(name, action, environment):
    """An environment in which a process does that when it opens such a file."""
    hook = f"lambda event, given: event == 'open' and {name!r} in str(given[0]) and {action}"
    Path("sitecustomize.py").write_text(f"import os, sys, time; sys.addaudithook({hook})")
    return environment | {"PYTHONPATH": str(Path.cwd())}


@pytest.mark.ray
def test_recording_that_kills_its_worker_fails_alone(cli, clips, environment):
    deadly = upon_opening("clip2.wav", "os._exit(1)", environment)
    driver = start(deadly, "transcribe", "audio/0", *MODEL, "-d", "out", "--ray", "local")
    messages = driver.communicate()[1]
    assert (driver.returncode, set(map(str, contents("out")))) == (1, {"clip0.txt", "clip4.txt"})
    assert "\n  audio/0/clip2.wav: its worker failed or died at each try" in messages


@pytest.mark.ray
def test_ctrl_c_stops_ray_and_keeps_what_is_finished(cli, clips, environment):
    command = ["transcribe", "audio", *MODEL, "-d", "out", "--threads", "1"]
    stuck = upon_opening("clip5.wav", "time.sleep(600)", environment)
    driver = start(stuck, *command, "--ray", "local")
    assert any("clip4.wav: " in line for line in driver.stderr)
    children = driver.children(recursive=True)
    driver.send_signal(signal.SIGINT)
    messages = driver.communicate(timeout=60)[1]
    assert (driver.returncode, "Traceback" in messages) == (130, False)
    alive = psutil.wait_procs(children, timeout=30)[1]
    assert not [own for own in alive if own.status() != psutil.STATUS_ZOMBIE]
    assert "3 already finished" in cli(*command, "--resume").err
    assert len(contents("out")) == 6


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(environment, tmp_path_factory):
    """Its address, and the environment for a driver."""
    home, port = tmp_path_factory.mktemp("home"), free_port()
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks which cloud it is on
    own = environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "HOME": str(home)}
    own |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "a" * 64, "RAY_worker_niceness": "0"}
    head = psutil.Popen(
        [Path(sys.executable).with_name("ray"), "start", "--head", "--block", f"--port={port}",
         "--num-cpus=1", "--include-dashboard=false", "--disable-usage-stats",
         "--object-store-memory=100000000"],
        env=own, cwd=home, stdout=subprocess.PIPE, text=True,
    )  # fmt: skip
    try:
        assert any("--block" in line for line in head.stdout)
        yield f"127.0.0.1:{port}", own
    finally:
        for process in [*head.children(recursive=True), head]:
            with suppress(psutil.Error):
                process.kill()
        head.communicate()


@pytest.mark.ray
def test_evaluate_on_a_cluster(cli, clips, cluster):
    address, environment = cluster
    command = ["evaluate", "clips.tsv", *MODEL, "--json"]
    driver = start(environment, *command, "-o", "there.tsv", "--ray", address)
    printed, messages = driver.communicate()
    assert driver.returncode == 0, messages
    assert json.loads(printed) == json.loads(cli(*command, "-o", "here.tsv").out)
    assert Path("there.tsv").read_text() == Path("here.tsv").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.ray
def test_files_that_workers_cannot_see(cli, clips, cluster):
    address, environment = cluster
    mine = "/proc/self/cwd/audio"  # another folder for each process
    driver = start(environment, "transcribe", mine, *MODEL, "--ray", address)
    printed, messages = driver.communicate()
    assert (driver.returncode, printed) == (1, "")
    assert f"cannot see {mine}/0/clip0.wav and 5 more" in messages


@pytest.mark.ray
def test_cluster_that_cannot_be_reached(cli):
    address = f"127.0.0.1:{free_port()}"
    result = cli("transcribe", EXAMPLE, "--ray", address)
    assert (result.status, f"cannot reach the Ray cluster at {address}" in result.err) == (1, True)
    for wrong in ("head", "ray://127.0.0.1:10001", "127.0.0.1:port"):
        assert cli("transcribe", EXAMPLE, "--ray", wrong).status == 2


@pytest.mark.parametrize(
    ("nodes", "settings", "expected"),
    [
        ([(2, 0)], {}, WorkerPool(2, 1, 0)),
        ([(64, 0), (16, 0)], {}, WorkerPool(20, 4, 0)),
        ([(3, 0), (3, 0)], {"threads": 2}, WorkerPool(2, 2, 0)),
        ([(16, 8), (32, 0)], {}, WorkerPool(8, 2, 1)),
        ([(16, 8)], {"device": Device.CPU}, WorkerPool(4, 4, 0)),
    ],
)
def test_pool_fits_the_nodes(nodes, settings, expected):
    nodes = [{"Resources": {"CPU": cpus, "GPU": gpus}} for cpus, gpus in nodes]
    assert WorkerPool.on(nodes, Options("tiny", **settings)) == expected
    assert WorkerPool.on(nodes, Options("tiny", **settings), most=1).size == 1
    with pytest.raises(ClusterError, match="--threads 99"):
        WorkerPool.on(nodes, Options("tiny", threads=99))
