"""Choose the engine and the base model that the user left open."""

from dataclasses import replace

from plait.training.network_settings import NetworkSettings
from plait.training.settings import TrainingEngine
from plait.types.progress import OnProgress


def chosen(settings: NetworkSettings, on_progress: OnProgress) -> NetworkSettings:
    return replace(settings, engine=settings.engine or TrainingEngine.CTC)
