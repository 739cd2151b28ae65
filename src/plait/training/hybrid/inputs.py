"""What networks hear: finer features at three speeds, and an i-vector for each utterance."""

from collections.abc import Sequence

import numpy as np

from plait.audio.augment import change_speed
from plait.engines.hybrid import features
from plait.engines.hybrid.archives import Matrices, Stretches, read_matrices, write_matrices
from plait.engines.hybrid.folder import BACKGROUND, EXTRACTOR
from plait.training.hybrid.bench import Bench, Shard

FINE, IVECTORS = "fine", "ivectors"  # steps
SPEEDS = (1.0, 0.9, 1.1)
_ROUNDS = 4


def number_at(number: int, speed: float) -> int:
    """That of an utterance's copy."""
    return len(SPEEDS) * number + SPEEDS.index(speed)


def extract(bench: Bench, shards: Sequence[Shard], speeds: Sequence[float]) -> None:
    def work(shard: Shard) -> None:
        sounds = {
            number_at(number, speed): change_speed(clip.samples, speed)
            for number, clip in shard.clips.items()
            for speed in speeds
        }
        found = features.fine_features(bench.kaldi, sounds)
        bench.kaldi.write(f"{FINE}/features.{shard}", write_matrices(found))
        bench.progress(shard.number / len(shards))

    bench.each(shards, work)


def fine_of(bench: Bench, shard: Shard) -> Matrices:
    return read_matrices(bench.kaldi.read(f"{FINE}/features.{shard}"))


def with_phones(
    fine: Matrices, aligned: dict[int, Stretches]
) -> tuple[Matrices, dict[int, Stretches]]:
    """The centred features of each copy that has an alignment, and that alignment at its speed."""
    own = {n: rows for n, rows in fine.items() if n // len(SPEEDS) in aligned}
    phones = {n: _stretched(aligned[n // len(SPEEDS)], len(rows)) for n, rows in own.items()}
    return {n: features.centred(rows) for n, rows in own.items()}, phones


def _stretched(phones: Stretches, frames: int) -> Stretches:
    ends = np.cumsum([0, *(length for _, length in phones)])
    lengths = np.diff((ends * frames / ends[-1]).round().astype(int)).tolist()
    return [(phone, length) for (phone, _), length in zip(phones, lengths, strict=True)]


def train_extractor(bench: Bench, shards: Sequence[Shard], size: int, gaussians: int) -> None:
    kaldi = bench.kaldi
    background, extractor = f"{IVECTORS}/{BACKGROUND}", f"{IVECTORS}/{EXTRACTOR}"
    kaldi.run(
        *features.VOICE,
        f"gmm-global-init-from-feats --num-gauss={gaussians} --num-gauss-init={gaussians // 2} "
        f"--num-iters=10 --num-frames=100000 --num-threads=1 ark:- {background}",
        stdin=b"".join(kaldi.read(f"{FINE}/features.{shard}") for shard in shards[:4]),
    )
    kaldi.run(
        f"gmm-global-to-fgmm {background} -",
        f"ivector-extractor-init --ivector-dim={size} --use-weights=false - {extractor}",
    )

    def prepare(shard: Shard) -> str:
        (bench.folder / (own := f"{IVECTORS}/{shard}")).mkdir()
        return features.voice_posteriors(kaldi, fine_of(bench, shard), background, own)

    prepared = dict(zip(map(str, shards), bench.each(shards, prepare), strict=True))
    sums = {name: f"{IVECTORS}/{name}/sums" for name in prepared}
    gather = f"ivector-extractor-acc-stats --num-threads=1 {extractor}"
    for number in range(_ROUNDS):
        bench.progress(number / _ROUNDS)
        bench.each(prepared, lambda name: kaldi.run(f"{gather} {prepared[name]} {sums[name]}"))
        kaldi.run(f"ivector-extractor-sum-accs {' '.join(sums.values())} {IVECTORS}/sums")
        kaldi.run(f"ivector-extractor-est --num-threads=1 {extractor} {IVECTORS}/sums {extractor}")
    bench.remove(f"{IVECTORS}/*/*")
