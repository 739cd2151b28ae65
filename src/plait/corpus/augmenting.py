"""Write augmented copies of a corpus."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from plait.audio.augment import Augmentation
from plait.audio.encode import write_wav
from plait.corpus.manifest import Utterance
from plait.corpus.sounds import Sounds


def augment(
    utterances: Sequence[Utterance],
    augmentation: Augmentation,
    folder: Path,
    copies: int,
    seed: int,
) -> Iterator[Utterance]:
    """A copy depends on the seed and on its id, not on what else is in the corpus."""
    sounds = Sounds()
    for index, utterance in sorted(enumerate(utterances), key=lambda pair: str(pair[1].path)):
        samples = sounds.samples(utterance)
        for copy in range(1, copies + 1):
            random = np.random.default_rng([seed, copy, zlib.crc32(utterance.id.encode())])
            changed = augmentation(samples, random)
            write_wav(path := folder / f"{index + 1:06}-{copy}.wav", [changed])
            scale = len(changed) / max(1, len(samples))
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
