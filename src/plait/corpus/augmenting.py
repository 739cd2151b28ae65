"""Write augmented copies of a corpus."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from plait.audio import Samples
from plait.audio.augment import Augmentation
from plait.audio.decode import AUDIO_SUFFIXES
from plait.audio.encode import write_wav
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.exchange.folder import files_in
from plait.errors import AudioError
from plait.types.utterance import Utterance

_MAX_NOISE_SAMPLES = 576_000_000  # ten hours, and 2.3 GB


def augment(
    utterances: Sequence[Utterance],
    augmentation: Augmentation,
    folder: Path,
    copies: int,
    seed: int,
) -> Iterator[Utterance]:
    """Write the copies. Each depends on the seed and its id, not on the rest of the corpus."""
    loader = AudioLoader()
    for index, utterance in sorted(enumerate(utterances), key=lambda pair: str(pair[1].path)):
        samples = loader.samples(utterance)
        for copy in range(1, copies + 1):
            random = np.random.default_rng([seed, copy, zlib.crc32(utterance.id.encode())])
            augmented = augmentation(samples, random)
            write_wav(path := folder / f"{index + 1:06}-{copy}.wav", [augmented])
            scale = len(augmented) / max(1, len(samples))
            spans = (replace(s, start=s.start * scale, end=s.end * scale) for s in utterance.spans)
            yield replace(
                utterance,
                id=f"{utterance.id}-aug{copy}",
                path=path,
                start=0.0,
                end=None,
                channel=None,
                spans=tuple(spans),
            )


def load_noises(path: Path) -> list[Samples]:
    """Decode a file of noise, or those in a folder. Silent ones are left out."""
    noises: list[Samples] = []
    for file in files_in(path, AUDIO_SUFFIXES) if path.is_dir() else [path]:
        noises.append(AudioLoader().samples(Utterance("", "", file)))
        if sum(map(len, noises)) > _MAX_NOISE_SAMPLES:
            raise AudioError(f"{path}: holds over ten hours of noise; give a part of it")
    if not (noises := [noise for noise in noises if noise.any()]):
        raise AudioError(f"{path}: holds no noise")
    return noises
