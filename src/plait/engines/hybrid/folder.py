"""A hybrid model's folder: the names of its files, and its manifest."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from plait.errors import ModelError
from plait.files import write_text
from plait.lexicon import Phones
from plait.lexicon.merging import Gaussian
from plait.models.cache import FORMAT_VERSION, MANIFEST
from plait.models.cards import read_json
from plait.text.tokens import VERSION_1_TOKENIZER, Tokenizer

ENGINE = "hybrid"
LEXICON, LANGUAGE_MODEL, TAGGER = "lexicon.tsv", "model.lm", "tagger.json"
GAUSSIANS, DETECTOR = "phones.json", "switches.json"
# Kaldi's own. Of a network, `MODEL` holds only the HMM's transitions.
TREE, MODEL, LDA = "tree", "final.mdl", "lda.mat"
UNADAPTED, ADAPTING, BASIS = "unadapted.mdl", "adapting.mdl", "fmllr.basis"
NETWORK, LANGUAGE_NETWORK = "final.raw", "languages.raw"
BACKGROUND, EXTRACTOR = "background.gmm", "ivectors.ie"

# A `component` line can name a command for Kaldi to run. Trained networks have only these.
_NODES = re.compile(rb"\0B<Nnet3> \n((input|output|component|dim-range)-node [ -~]*\n)+\n")


class Kind(StrEnum):
    DELTAS = "deltas"  # Gaussians, over MFCCs and their differences
    LDA = "lda"
    FMLLR = "fmllr"
    MLLR = "mllr"  # fMLLR, and then MLLR where there is speech enough
    NETWORK = "network"


class Weights(BaseModel):
    """What each kind of evidence counts for in the search, against the language model."""

    model_config = ConfigDict(frozen=True)

    sound: FiniteFloat = Field(gt=0)
    token_penalty: FiniteFloat = 0.0
    language: FiniteFloat = Field(default=0.0, ge=0)  # against the sound


class Card(BaseModel):
    version: int = FORMAT_VERSION
    engine: Literal["hybrid"] = "hybrid"
    stage: str
    kind: Kind
    languages: tuple[str, ...] = Field(min_length=1)
    phones: Phones
    weights: Weights
    context: int = Field(default=0, ge=0, le=300)  # frames more, for a recurrent network
    has_tagger: bool = False
    tokenizer: Tokenizer = VERSION_1_TOKENIZER  # where the card names none
    hears_languages: bool = False

    @property
    def kaldi_files(self) -> list[str]:
        adapted = [LDA, UNADAPTED, ADAPTING, BASIS]
        own = {
            Kind.LDA: [LDA],
            Kind.FMLLR: adapted,
            Kind.MLLR: adapted,
            Kind.NETWORK: [NETWORK, BACKGROUND, EXTRACTOR],
        }
        return [TREE, MODEL, *own.get(self.kind, ()), *[LANGUAGE_NETWORK] * self.hears_languages]

    @classmethod
    def load(cls, folder: Path) -> "Card":
        return read_json(folder / MANIFEST, TypeAdapter(cls))

    def save(self, folder: Path) -> None:
        write_text(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")


def read_kaldi_file(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: cannot load: {error.strerror}") from error
    if path.name in (NETWORK, LANGUAGE_NETWORK) and not _NODES.match(content):
        raise ModelError(f"{path}: cannot load: it is not a network as plait trains them")
    return content


def load_gaussians(folder: Path) -> dict[str, Gaussian]:
    Card.load(folder)
    return read_json(folder / GAUSSIANS, TypeAdapter(dict[str, Gaussian]))
