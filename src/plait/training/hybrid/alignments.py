"""What plait itself reads from a stage's alignments."""

from collections import defaultdict

import numpy as np

from plait.engines.hybrid.archives import Stretches, as_stretches, read_matrices, read_rows
from plait.lexicon.merging import Gaussian
from plait.training.hybrid.bench import Shard
from plait.training.hybrid.gaussians import Gaussians

_MIN_FRAMES = 200  # with fewer, a phone's Gaussian says too little to merge it by


def phones_of(stage: Gaussians, shard: Shard) -> dict[int, Stretches]:
    """Of the utterances that did align."""
    command = f"ali-to-phones --write-lengths=true {stage.model} {stage.alignments(shard)} ark,t:-"
    rows = read_rows(stage.bench.kaldi.run(command))
    return {int(name): as_stretches(row) for name, row in rows.items()}


def unaligned(stage: Gaussians) -> list[str]:
    found = stage.bench.each(stage.shards, lambda shard: set(phones_of(stage, shard)))
    pairs = zip(stage.shards, found, strict=True)
    return sorted(c.utterance.id for s, own in pairs for n, c in s.clips.items() if n not in own)


def phone_gaussians(stage: Gaussians) -> dict[str, Gaussian]:
    rows = defaultdict(list)
    for shard in stage.shards:
        features = read_matrices(stage.bench.kaldi.read(f"{stage.stage}/features.{shard}"))
        for number, phones in phones_of(stage, shard).items():
            pieces = np.split(features[number], np.cumsum([length for _, length in phones]))
            for (phone, _), piece in zip(phones, pieces, strict=False):
                rows[stage.bench.table.phone(phone)].append(piece)
    frames = {phone: np.concatenate(own) for phone, own in rows.items() if phone}
    return {
        phone: Gaussian(mean=own.mean(0).tolist(), variance=(own.var(0) + 1e-6).tolist())
        for phone, own in frames.items()
        if len(own) >= _MIN_FRAMES
    }
