"""Ray's throughput beside one process's, and the memory of the command as its batch grows."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import typer
from watching import peak_memory

app = typer.Typer(help=__doc__)
RAY = ["--ray", "local", "--threads", "1"]


def transcribe(*arguments: object) -> tuple[float, float]:
    """The seconds from start to end, and the peak megabytes of the command's own process."""
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, "-m", "plait", "transcribe", *map(str, arguments), "-d", output]
        started = time.monotonic()
        peak = peak_memory(command, stderr=subprocess.DEVNULL)
        return time.monotonic() - started, peak / 1e6


@app.command()
def throughput(inputs: list[Path], model: str = "small", languages: str = "") -> None:
    """One process on all the cores, and then a Ray worker on each. Start-up counts."""
    given = [*inputs, "--model", model, "--languages", languages]
    alone, _ = transcribe(*given, "--threads", psutil.cpu_count())
    on_ray, _ = transcribe(*given, *RAY)
    print(
        f"One process: {alone:.0f} s. Ray: {on_ray:.0f} s, {alone / on_ray:.2f} of its throughput"
    )


@app.command()
def memory(clip: Path, model: str = "tiny", ray: bool = True) -> None:
    """Transcribe 1,000 and 10,000 copies of a short clip."""
    for count in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            for number in range(count):
                path = Path(folder, str(number // 100), f"{number}{clip.suffix}")
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(clip.read_bytes())
            options = RAY if ray else ["--threads", 1]
            seconds, peak = transcribe(folder, "--model", model, *options)
        print(f"{count} files: {seconds:.0f} s, {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    app()
