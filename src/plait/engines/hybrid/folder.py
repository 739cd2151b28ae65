"""A hybrid model's folder: the names of its files, and its manifest."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from plait.engines.folder import ModelCard
from plait.errors import ModelError
from plait.lexicon import Phones
from plait.lexicon.merging import Gaussian
from plait.models.cards import read_json

ENGINE = "hybrid"
LEXICON, GAUSSIANS = "lexicon.tsv", "phones.json"
# Kaldi's files. Of a network, `MODEL` holds only the HMM's transitions.
TREE, MODEL, LDA = "tree", "final.mdl", "lda.mat"
UNADAPTED, ADAPTING, BASIS = "unadapted.mdl", "adapting.mdl", "fmllr.basis"
NETWORK, LANGUAGE_NETWORK = "final.raw", "languages.raw"
BACKGROUND, EXTRACTOR = "background.gmm", "ivectors.ie"

# A `component` line can name a command for Kaldi to run. Trained networks have only these.
_NODES = re.compile(rb"\0B<Nnet3> \n((input|output|component|dim-range)-node [ -~]*\n)+\n")


class AcousticModelKind(StrEnum):
    DELTAS = "deltas"  # Gaussians, over MFCCs and their differences
    LDA = "lda"
    FMLLR = "fmllr"
    MLLR = "mllr"  # fMLLR, and then MLLR where there is speech enough
    NETWORK = "network"


class HybridWeights(BaseModel):
    """The weights of the search, relative to the LM score."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    # Stored files have it under its first name.
    acoustic_scale: FiniteFloat = Field(gt=0, validation_alias="sound", serialization_alias="sound")
    token_penalty: FiniteFloat = 0.0
    language: FiniteFloat = Field(default=0.0, ge=0)  # relative to the acoustic score


class HybridCard(ModelCard):
    engine: Literal["hybrid"] = "hybrid"
    stage: str
    kind: AcousticModelKind
    languages: tuple[str, ...] = Field(min_length=1)
    phones: Phones
    weights: HybridWeights
    context: int = Field(default=0, ge=0, le=300)  # frames more, for a recurrent network
    hears_languages: bool = False  # it has a network for frame-level language ID

    @property
    def kaldi_files(self) -> list[str]:
        adapted = [LDA, UNADAPTED, ADAPTING, BASIS]
        extra = {
            AcousticModelKind.LDA: [LDA],
            AcousticModelKind.FMLLR: adapted,
            AcousticModelKind.MLLR: adapted,
            AcousticModelKind.NETWORK: [NETWORK, BACKGROUND, EXTRACTOR],
        }
        language_id = [LANGUAGE_NETWORK] * self.hears_languages
        return [TREE, MODEL, *extra.get(self.kind, ()), *language_id]


def read_kaldi_file(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: cannot load: {error.strerror}") from error
    if path.name in (NETWORK, LANGUAGE_NETWORK) and not _NODES.match(content):
        raise ModelError(f"{path}: cannot load: it is not a network as plait trains them")
    return content


def load_gaussians(folder: Path) -> dict[str, Gaussian]:
    HybridCard.load(folder)
    return read_json(folder / GAUSSIANS, TypeAdapter(dict[str, Gaussian]))
