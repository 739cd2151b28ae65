"""What the folders of trained models have in common: a manifest, a tagger, a detector and an LM."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter

from plait.files import write_text
from plait.lm import LanguageModel, store
from plait.models.cache import FORMAT_VERSION, MANIFEST
from plait.models.cards import read_json
from plait.switching.detectors import Detector, Viterbi, load_detector
from plait.text.crf import TrainedTagger
from plait.text.tokens import VERSION_1_TOKENIZER, Tokenizer

LANGUAGE_MODEL, TAGGER, DETECTOR = "model.lm", "tagger.json", "switches.json"


class ModelCard(BaseModel):
    """The manifest of a model's folder. Each engine adds its fields."""

    version: int = FORMAT_VERSION
    engine: str = ""
    languages: tuple[str, ...] = ()  # those that it identifies; a published model has none
    has_tagger: bool = False
    tokenizer: Tokenizer = VERSION_1_TOKENIZER  # where the card names none

    @classmethod
    def load(cls, folder: Path) -> Self:
        return read_json(folder / MANIFEST, TypeAdapter(cls))

    def save(self, folder: Path) -> None:
        write_text(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")


def read_tagger(folder: Path, card: ModelCard) -> TrainedTagger | None:
    return TrainedTagger.load(folder / TAGGER) if card.has_tagger else None


def read_language_model(folder: Path) -> LanguageModel[Any]:
    return store.load(folder / LANGUAGE_MODEL)


def read_detector(folder: Path) -> Detector:
    """The switch detector that was trained for the model, or else the default one."""
    return load_detector(folder / DETECTOR) if (folder / DETECTOR).exists() else Viterbi()
