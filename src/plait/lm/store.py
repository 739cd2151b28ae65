"""Model files: ARPA by its name, and otherwise safetensors, which holds only arrays."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields
from io import SEEK_END, BufferedIOBase
from pathlib import Path
from typing import Any, cast

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from plait.errors import FileError, UsageError
from plait.files import reading, write_bytes
from plait.lm.arpa import write_arpa
from plait.lm.arpa_parser import ArpaParser
from plait.lm.classes import ClassModel
from plait.lm.dual import DualModel
from plait.lm.header import ModelHeader
from plait.lm.mixture import Mixture
from plait.lm.model import LanguageModel
from plait.lm.neural import LstmWeights, NeuralModel
from plait.lm.ngram import Level, NgramModel
from plait.lm.vocabulary import LmVocabulary

Arrays = Mapping[str, NDArray[Any]]


def is_arpa(path: Path) -> bool:
    return path.suffix.lower() in (".arpa", ".gz")


def check_arpa(path: Path, *, is_ngram: bool) -> None:
    if is_arpa(path) and not is_ngram:
        raise UsageError(f"{path}: ARPA holds only n-gram models; name it {path.stem}.lm")


def save(model: LanguageModel[Any], path: Path) -> None:
    """As ARPA, a mixture of n-gram models is merged into one."""
    if not is_arpa(path):
        arrays = {name: np.ascontiguousarray(array) for name, array in _arrays(model, "")}
        return write_bytes(path, safetensors.numpy.save(arrays))
    model = model.merged() if isinstance(model, Mixture) else model
    check_arpa(path, is_ngram=isinstance(model, NgramModel))
    assert isinstance(model, NgramModel)
    return write_arpa(model, path)


def load(path: Path) -> LanguageModel[Any]:
    """ARPA files go by many names, so the content decides."""
    with reading(path) as text:
        is_ours = text.buffer.read(9)[5:] == b"\0\0\0{"  # the length of its header, and the start
        text.seek(0)
        if not is_ours:
            return ArpaParser(path, text).parse()
        try:
            model = _model(_read_arrays(cast(BufferedIOBase, text.buffer)), "", path)
            model.distribution(model.start())  # arrays that do not fit each other fail here
        except (LookupError, ValueError, TypeError) as error:
            raise FileError(f"{path}: not a whole language model") from error
    return model


def _read_arrays(file: BufferedIOBase) -> Arrays:
    """Views of one copy of the file. The library needs a file's name, or else makes two copies."""
    content = np.empty(file.seek(0, SEEK_END), np.uint8)
    file.seek(0)
    file.readinto(content.data)
    start = 8 + int.from_bytes(content[:8], "little")
    entries = json.loads(content[8:start].tobytes())
    entries.pop("__metadata__", None)
    arrays = {}
    for name, entry in entries.items():
        first, last = entry["data_offsets"]
        dtype = f"<{entry['dtype'][0].lower()}{int(entry['dtype'][1:]) // 8}"  # F32 is <f4
        arrays[name] = content[start + first : start + last].view(dtype).reshape(entry["shape"])
    return arrays


def _arrays(model: LanguageModel[Any], prefix: str) -> Iterator[tuple[str, NDArray[Any]]]:
    parts: tuple[Any, ...] = ()
    arrays: Arrays = {}
    match model:
        case NgramModel():
            kind, parts = "ngram", model.levels
        case DualModel():
            kind, parts = "dual", model.halves
        case ClassModel():
            kind, parts = "class", (model.ngram,)
            arrays = {"classes": model.classes, "memberships": model.memberships}
        case Mixture():
            kind, parts, arrays = "mixture", model.components, {"weights": model.weights}
        case NeuralModel():
            kind, arrays = "neural", vars(model.network)
    header = ModelHeader.of(model.vocabulary.scheme, kind=kind, parts=len(parts)).model_dump_json()
    for name, text in (("header", header), ("tokens", "\n".join(model.vocabulary.tokens))):
        yield prefix + name, np.frombuffer(text.encode(), np.uint8)
    yield from ((prefix + name, array) for name, array in arrays.items())
    for index, part in enumerate(parts):
        if isinstance(part, Level):
            yield from ((f"{prefix}{index}/{name}", array) for name, array in vars(part).items())
        else:
            yield from _arrays(part, f"{prefix}{index}/")


def _model(arrays: Arrays, prefix: str, path: Path) -> LanguageModel[Any]:
    header = ModelHeader.parse(arrays[f"{prefix}header"].tobytes(), path)
    vocabulary = LmVocabulary(
        header.scheme, arrays[f"{prefix}tokens"].tobytes().decode().split("\n")
    )
    inner = (f"{prefix}{index}/" for index in range(header.parts or 0))
    if header.kind == "ngram":
        levels = [Level(*(arrays[name + field.name] for field in fields(Level))) for name in inner]
        return NgramModel(vocabulary, levels)
    if header.kind == "neural":
        network = LstmWeights(*(arrays[prefix + field.name] for field in fields(LstmWeights)))
        return NeuralModel(vocabulary, network)
    parts = [_model(arrays, name, path) for name in inner]
    if header.kind == "mixture":
        return Mixture(parts, arrays[f"{prefix}weights"], vocabulary)
    ngrams = [part for part in parts if isinstance(part, NgramModel)]
    if header.kind == "dual":
        return DualModel(ngrams)
    classes, memberships = arrays[f"{prefix}classes"], arrays[f"{prefix}memberships"]
    return ClassModel(vocabulary, ngrams[0], classes, memberships)
