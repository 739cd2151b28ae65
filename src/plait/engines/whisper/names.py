"""The Whisper models that go by a short name, and where a model's converted folder is."""

import os
from collections.abc import Callable
from pathlib import Path

from plait.models.cache import Converter, converted

SHORT_NAMES = {
    "tiny": "openai/whisper-tiny",
    "base": "openai/whisper-base",
    "small": "openai/whisper-small",
    "medium": "openai/whisper-medium",
    "large": "openai/whisper-large-v3",
    "large-v2": "openai/whisper-large-v2",
    "large-v3": "openai/whisper-large-v3",
    "turbo": "openai/whisper-large-v3-turbo",
}
# Turbo was not trained to translate, and a fine-tuned model has usually forgotten how.
_TRANSLATING = {repository for name, repository in SHORT_NAMES.items() if name != "turbo"}


def stock_model() -> str:
    """The model for language ID, speech translation and alignment, where another cannot do them."""
    return os.environ.get("PLAIT_LISTENER", "small")


def translates(name: str) -> bool:
    return SHORT_NAMES.get(name, name) in _TRANSLATING or name == stock_model()


def converted_model(name: str, precision: str, on_progress: Callable[[float], None]) -> Path:
    return converted(name, Converter("whisper", _convert, SHORT_NAMES), precision, on_progress)


def _convert(
    checkpoint: Path, output: Path, precision: str, on_progress: Callable[[float], None]
) -> None:
    # CTranslate2's converter imports PyTorch where that is installed: a second, and 200 MB.
    from plait.engines.whisper.convert import convert

    convert(checkpoint, output, precision, on_progress)
