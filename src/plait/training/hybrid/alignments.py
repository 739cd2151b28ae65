"""Phone alignments, and the phone statistics that come from them."""

from collections import defaultdict
from itertools import chain

import numpy as np

from plait.engines.hybrid.archives import Stretches, as_stretches, read_matrices, read_rows
from plait.lexicon.merging import Gaussian
from plait.training.hybrid.gmm import GmmStage
from plait.training.hybrid.shards import Shard

_MIN_FRAMES = 200  # with fewer, a phone's Gaussian says too little to merge it by


def phones_of(stage: GmmStage, shard: Shard) -> dict[int, Stretches]:
    """Return the phones and their lengths, for the utterances that did align."""
    command = f"ali-to-phones --write-lengths=true {stage.model} {stage.alignments(shard)} ark,t:-"
    rows = read_rows(stage.runner.kaldi.run(command))
    return {int(name): as_stretches(row) for name, row in rows.items()}


def unaligned(stage: GmmStage) -> list[str]:
    def missing(shard: Shard) -> list[str]:
        aligned = phones_of(stage, shard)
        return [clip.utterance.id for number, clip in shard.clips.items() if number not in aligned]

    return sorted(chain.from_iterable(stage.runner.each(stage.shards, missing)))


def phone_gaussians(stage: GmmStage) -> dict[str, Gaussian]:
    rows = defaultdict(list)
    for shard in stage.shards:
        features = read_matrices(stage.runner.kaldi.read(f"{stage.stage}/features.{shard}"))
        for number, phones in phones_of(stage, shard).items():
            pieces = np.split(features[number], np.cumsum([length for _, length in phones]))
            for (phone, _), piece in zip(phones, pieces, strict=False):
                rows[stage.runner.table.phone(phone)].append(piece)
    frames = {phone: np.concatenate(pieces) for phone, pieces in rows.items() if phone}
    return {
        phone: Gaussian(mean=matrix.mean(0).tolist(), variance=(matrix.var(0) + 1e-6).tolist())
        for phone, matrix in frames.items()
        if len(matrix) >= _MIN_FRAMES
    }
