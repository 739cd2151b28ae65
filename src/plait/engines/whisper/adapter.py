"""A low-rank adapter (LoRA) from `plait train`: its folder, and the speech that it is used for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from plait.engines import Hints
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

_MAX_DEFICIT = 3.0  # nats; an undeclared language that is further behind the best is not tried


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

    def applied(self, spans: Sequence[EncodedSpan], hints: Hints) -> list[EncodedSpan]:
        """Have the adapter decode a chunk's spans in those candidate languages that are its own."""
        if not hints.languages:
            spans = [self._with_matrix_candidate(span) for span in spans]
        is_expected = self.is_for(hints.languages or [*hints.heard, *(s.language for s in spans)])
        languages = self.languages if is_expected else matrix_languages(self.languages)
        return [self._adapted(span, languages) for span in spans]

    def _with_matrix_candidate(self, span: EncodedSpan) -> EncodedSpan:
        """Language ID takes a language for its better known neighbour, so let the texts compete."""
        best, matrix = span.language, matrix_languages(self.languages)[0]
        if self.is_for([best]):
            return span
        odds = span.all_posteriors.among((best, matrix)).mean_odds()
        if (lead := odds[matrix] - odds[best]) < -_MAX_DEFICIT:
            return span
        candidates = span.candidates | {matrix: span.candidates[best] + lead}
        return replace(span, candidates=dict(sorted(candidates.items(), key=lambda item: -item[1])))

    def _adapted(self, span: EncodedSpan, languages: Sequence[str]) -> EncodedSpan:
        if not (codes := [code for code in span.candidates if code in languages]):
            return span
        is_encoded = self.model.encode is span.model.encode
        adapted = replace(
            span,
            model=self.model,
            encoding=span.encoding if is_encoded else self.model.encode(span.speech.samples),
            posteriors=span.all_posteriors.among(span.hints.languages or self.languages),
            tagger=self.tagger,
        )
        # It has learned to write the same under the token of any of its languages.
        candidates = {c: odds for c, odds in span.candidates.items() if c not in codes[1:]}
        return replace(span, candidates=candidates, adapted={codes[0]: adapted})
