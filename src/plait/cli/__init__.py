"""The command line. Each command has a module that parses, calls and prints."""

import gc

from plait.cli.signals import exiting_on_signals

_GC_THRESHOLD = 10_000  # new objects; at Python's own, collecting takes a fifth of many commands


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(_GC_THRESHOLD)
    with exiting_on_signals():  # before the imports, which take long enough to be interrupted
        from plait.cli.app import run

        run(arguments)
