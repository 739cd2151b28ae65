"""The pretrained Whisper model that a trained folder builds on, and does not hold."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from plait.engines.whisper.backend.weights import ModelFile
from plait.engines.whisper.names import SHORT_NAMES, converted_model
from plait.errors import ModelError
from plait.models.cache import MANIFEST, OnConversion
from plait.models.layout import CONFIG

if TYPE_CHECKING:  # a CTC model without such a base should not wait for its imports
    from plait.engines.whisper.model import WhisperModel


class BaseReference(BaseModel):
    name: str  # on Hugging Face, or else the path of a folder
    revision: str  # the commit on Hugging Face, where that is known
    checksum: str

    @classmethod
    def of(cls, name: str, model: "WhisperModel", on_progress: OnConversion) -> "BaseReference":
        from huggingface_hub import try_to_load_from_cache

        checksum = _checksum(name, model, on_progress)
        if name not in SHORT_NAMES and (folder := Path(name).expanduser()).is_dir():
            return cls(name=str(folder.resolve()), revision="", checksum=checksum)
        name = SHORT_NAMES.get(name, name)
        config = try_to_load_from_cache(name, CONFIG)
        revision = Path(config).parent.name if isinstance(config, str) else ""
        return cls(name=name, revision=revision, checksum=checksum)

    def load(
        self, owner: Path, device: str, threads: int, on_progress: OnConversion
    ) -> "WhisperModel":
        """Load the base of the folder `owner`, and check that it is the one that was trained on."""
        from plait.engines.whisper.model import WhisperModel

        advice = f"if it is elsewhere, change base_model's name in {owner / MANIFEST}"
        try:
            model = WhisperModel.load(self.name, device, threads, on_progress)
        except ModelError as error:
            raise ModelError(f"{owner}: its base model is missing: {error}; {advice}") from error
        if _checksum(self.name, model, on_progress) != self.checksum:
            version = f"revision {self.revision}" if self.revision else "the one it was trained on"
            raise ModelError(f"{owner}: its base model, {self.name}, is not {version}; {advice}")
        return model


def _checksum(name: str, model: "WhisperModel", on_progress: OnConversion) -> str:
    """That of the conversion for a CPU, so that it is the same on every device."""
    if model.device == "cpu":
        return model.weights.checksum()
    return ModelFile(converted_model(name, "int8", on_progress) / "model.bin").checksum()
