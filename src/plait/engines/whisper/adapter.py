"""A low-rank adapter (LoRA) from `plait train`: its folder, and the speech that it is used for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from plait.engines.folder import ModelCard, read_tagger
from plait.engines.whisper.backend.weights import ModelFile, Updates
from plait.engines.whisper.base_model import BaseReference
from plait.engines.whisper.model import WhisperModel
from plait.engines.whisper.utterances import EncodedSpan
from plait.errors import ModelError
from plait.files import read_bytes
from plait.models.cache import MANIFEST, checked
from plait.models.cards import read_object
from plait.text.languages import matrix_languages
from plait.text.tagger import Tagger

ADAPTER = "adapter.safetensors"  # for a linear layer NAME of model.bin, NAME/up and NAME/down


class AdapterCard(ModelCard):
    version: int = 2
    engine: Literal["whisper"] = "whisper"
    base_model: BaseReference
    stand_ins: dict[str, str]  # for a language that Whisper lacks, the one whose token it has


def is_adapter(folder: Path) -> bool:
    return folder.is_dir() and "base_model" in read_object(checked(folder) / MANIFEST)


def read_updates(folder: Path, base: ModelFile) -> Updates:
    path, updates = folder / ADAPTER, {}
    try:
        tensors = {name: value.astype(np.float32) for name, value in load(read_bytes(path)).items()}
        for layer in sorted({name.rpartition("/")[0] for name in tensors}):
            up, down = updates[f"{layer}/weight"] = tensors[f"{layer}/up"], tensors[f"{layer}/down"]
            rows, columns = base.shape(f"{layer}/weight")
            if (up.shape, down.shape) != ((rows, len(down)), (len(down), columns)):
                raise ValueError(layer)
    except (SafetensorError, KeyError, ValueError) as error:
        raise ModelError(f"{path}: is damaged, or does not fit its base model") from error
    return updates


@dataclass(frozen=True)
class Adapter:
    """Training on some languages harms the others, so those keep the base model."""

    model: WhisperModel  # the base, with the adapter merged into it
    languages: tuple[str, ...]
    tagger: Tagger | None = None

    @classmethod
    def load(cls, folder: Path, card: AdapterCard, base: WhisperModel) -> Self:
        if unknown := {card.stand_ins.get(c, c) for c in card.languages} - set(base.languages):
            raise ModelError(f"{folder / MANIFEST}: its base has no token for {min(unknown)}")
        model = base.with_stand_ins(card.stand_ins).adapted(read_updates(folder, base.weights))
        return cls(model, card.languages, read_tagger(folder, card))

    def is_for(self, languages: Iterable[str]) -> bool:
        """An embedded language alone, such as English, is not the adapter's kind of speech."""
        return not set(matrix_languages(self.languages)).isdisjoint(languages)

    def applied(self, spans: Sequence[EncodedSpan], expected: Sequence[str]) -> list[EncodedSpan]:
        """Take over the spans of a chunk that are in the adapter's languages."""
        if not self.is_for(expected) and not self.is_for(span.language for span in spans):
            return list(spans)
        return [self._adapted(s) if s.language in self.languages else s for s in spans]

    def _adapted(self, span: EncodedSpan) -> EncodedSpan:
        is_encoded = self.model.encode is span.model.encode
        encoding = span.encoding if is_encoded else self.model.encode(span.speech.samples)
        # It has learned to write the same under the token of any of its languages.
        candidates = span.candidates if span.undeclared else {span.language: 0.0}
        return replace(
            span, model=self.model, encoding=encoding, candidates=candidates, tagger=self.tagger
        )
