"""How many threads a model runs on."""

import os

_MAX_DEFAULT = 4


def thread_count(threads: int) -> int:
    """The number that was asked for, or for 0 the default."""
    return threads or min(_MAX_DEFAULT, os.cpu_count() or 1)
