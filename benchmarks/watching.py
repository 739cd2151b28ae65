"""Run a command, and watch its memory."""

import subprocess
import time
from contextlib import suppress
from typing import Any

import psutil


def peak_memory(command: list[str], **streams: Any) -> int:
    """In bytes, of its own process alone."""
    process, peak = psutil.Popen(command, **streams), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak
