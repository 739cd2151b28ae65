"""Time each feature of plait through each interface, beside its peers, and print a table."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from statistics import median_low
from typing import Annotated

import inputs
import typer
from features import CALLS, OUTPUT, features

import plait

INTERFACES = ("Command", "Python", "Server")
_TIMING = Path(__file__).resolve().with_name("timing.py")
_REPEATS, _ENOUGH_SECONDS = 3, 10  # a short run is repeated, and the median is taken


@dataclass(frozen=True, order=True)
class Run:
    process_seconds: float
    call_seconds: float  # without imports and the loading of a recogniser
    peak_bytes: int
    text: str

    def seconds(self, interface):
        return self.process_seconds if interface == "Command" else self.call_seconds


def run_once(command):
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir()
    done = subprocess.run([sys.executable, "-S", _TIMING, *command], capture_output=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
    *printed, _, last = done.stdout.splitlines()
    seconds, peak = map(float, last.split())
    if CALLS in command:
        report = json.loads(printed[-1])
        return Run(seconds, report["seconds"], peak, report["text"])
    written = sorted(OUTPUT.glob("*.txt"), key=lambda path: path.stat().st_mtime_ns)
    return Run(seconds, seconds, peak, " ".join(path.read_text("utf-8") for path in written))


def measure(command):
    runs = [run_once(command)]
    while len(runs) < _REPEATS and runs[0].process_seconds < _ENOUGH_SECONDS:
        runs.append(run_once(command))
    return median_low(runs)


def shown(run, interfaces, reference):
    times = " / ".join(dict.fromkeys(f"{run.seconds(name):.3g}" for name in interfaces))
    errors = f", MER {plait.score([reference], [run.text]).mer:.1%}" if reference else ""
    return f"{times} s, {run.peak_bytes / 1e9:.2f} GB{errors}"


def cells(job):
    ours = {name: measure(command) for name, command in job.interfaces.items()}
    peers = {name: measure(command) for name, command in job.peers.items()}
    ratios = [
        min(peer.seconds(name) for peer in peers.values()) / run.seconds(name)
        for name, run in ours.items()
        if peers
    ]
    return [
        *(shown(ours[name], [name], job.reference) if name in ours else "" for name in INTERFACES),
        "; ".join(
            f"{name}: {shown(run, INTERFACES, job.reference)}" for name, run in peers.items()
        ),
        " / ".join(f"{ratio:.2g}" for ratio in ratios),
    ]


def main(
    data: Annotated[Path, typer.Argument(help="The folder that PLAIT_TEST_DATA names.")],
    work: Annotated[Path, typer.Argument(help="A folder for the inputs, which are used again.")],
    only: Annotated[list[str], typer.Option(help="Time the features that match: 'lm *'.")] = ["*"],  # noqa: B006
    model: Annotated[str, typer.Option(help="The Whisper model that transcribes.")] = "turbo",
    trained: Annotated[list[Path], typer.Option(help="Time this model of qu-es too.")] = [],  # noqa: B006
    scale: Annotated[int, typer.Option(help="Multiply every size by this.")] = 1,
) -> None:
    """A speed-up is the fastest peer's time over plait's, for each interface in turn."""
    data, chosen = data.resolve(), features(model, [folder.resolve() for folder in trained])
    work.mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    inputs.DATA.unlink(missing_ok=True)
    inputs.DATA.symlink_to(data)
    print("| Feature | Size | Command | Python | Server | Peers: process / call | Speed-up |")
    print("| --- " * 7 + "|")
    for name, feature in chosen.items():
        for size in feature.sizes if any(fnmatch(name, pattern) for pattern in only) else ():
            row = [name, f"{size * scale:,} {feature.unit}", *cells(feature.job(size * scale))]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
