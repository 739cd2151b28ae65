"""The one kind of progress callback."""

from collections.abc import Callable

# It is given the name of the current stage, such as "Training", and the fraction of it done.
OnProgress = Callable[[str, float], None]


def ignore_progress(stage: str, fraction: float) -> None:
    pass
