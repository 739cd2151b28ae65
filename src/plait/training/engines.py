"""The function that trains each engine's models."""

from collections.abc import Callable
from importlib import import_module

from plait.training.report import TrainingReport
from plait.training.settings import TrainingSettings
from plait.types.progress import OnProgress

# Its last argument is when the budget began, on the monotonic clock.
EngineRun = Callable[[TrainingSettings, OnProgress, float], TrainingReport | None]


def engine_run(settings: TrainingSettings) -> EngineRun:
    """Each engine's package has a module `run`, which is imported only when it is chosen."""
    run: EngineRun = import_module(f"{__package__}.{settings.engine}.run").train
    return run
