"""The networks' inputs: high-resolution MFCCs with speed perturbation, and i-vectors."""

from collections.abc import Sequence

import numpy as np

from plait.audio.augment import change_speed
from plait.engines.hybrid import features
from plait.engines.hybrid.archives import Matrices, Stretches, read_matrices, write_matrices
from plait.engines.hybrid.folder import BACKGROUND, EXTRACTOR
from plait.training.hybrid.runner import StageRunner
from plait.training.hybrid.shards import Shard

HIRES, IVECTORS = "fine", "ivectors"  # steps
SPEEDS = (1.0, 0.9, 1.1)
_ITERATIONS = 4


def number_at(number: int, speed: float) -> int:
    """Return the number of an utterance's copy at that speed."""
    return len(SPEEDS) * number + SPEEDS.index(speed)


def extract(runner: StageRunner, shards: Sequence[Shard], speeds: Sequence[float]) -> None:
    def work(shard: Shard) -> None:
        audio = {
            number_at(number, speed): change_speed(clip.samples, speed)
            for number, clip in shard.clips.items()
            for speed in speeds
        }
        matrices = features.fine_features(runner.kaldi, audio)
        runner.kaldi.write(f"{HIRES}/features.{shard}", write_matrices(matrices))
        runner.progress(shard.number / len(shards))

    runner.each(shards, work)


def hires_features(runner: StageRunner, shard: Shard) -> Matrices:
    return read_matrices(runner.kaldi.read(f"{HIRES}/features.{shard}"))


def with_phones(
    hires: Matrices, aligned: dict[int, Stretches]
) -> tuple[Matrices, dict[int, Stretches]]:
    """Return the mean-normalised features of each aligned copy, and the alignment at its speed."""
    copies = {n: rows for n, rows in hires.items() if n // len(SPEEDS) in aligned}
    phones = {n: _stretched(aligned[n // len(SPEEDS)], len(rows)) for n, rows in copies.items()}
    return {n: features.centred(rows) for n, rows in copies.items()}, phones


def _stretched(phones: Stretches, frames: int) -> Stretches:
    ends = np.cumsum([0, *(length for _, length in phones)])
    lengths = np.diff((ends * frames / ends[-1]).round().astype(int)).tolist()
    return [(phone, length) for (phone, _), length in zip(phones, lengths, strict=True)]


def train_extractor(
    runner: StageRunner, shards: Sequence[Shard], size: int, gaussians: int
) -> None:
    kaldi = runner.kaldi
    background, extractor = f"{IVECTORS}/{BACKGROUND}", f"{IVECTORS}/{EXTRACTOR}"
    kaldi.run(
        *features.VOICE,
        f"gmm-global-init-from-feats --num-gauss={gaussians} --num-gauss-init={gaussians // 2} "
        f"--num-iters=10 --num-frames=100000 --num-threads=1 ark:- {background}",
        stdin=b"".join(kaldi.read(f"{HIRES}/features.{shard}") for shard in shards[:4]),
    )
    kaldi.run(
        f"gmm-global-to-fgmm {background} -",
        f"ivector-extractor-init --ivector-dim={size} --use-weights=false - {extractor}",
    )

    def prepare(shard: Shard) -> str:
        (runner.folder / (folder := f"{IVECTORS}/{shard}")).mkdir()
        return features.voice_posteriors(kaldi, hires_features(runner, shard), background, folder)

    prepared = dict(zip(map(str, shards), runner.each(shards, prepare), strict=True))
    sums = {name: f"{IVECTORS}/{name}/sums" for name in prepared}
    accumulate = f"ivector-extractor-acc-stats --num-threads=1 {extractor}"
    for number in range(_ITERATIONS):
        runner.progress(number / _ITERATIONS)
        runner.each(prepared, lambda name: kaldi.run(f"{accumulate} {prepared[name]} {sums[name]}"))
        kaldi.run(f"ivector-extractor-sum-accs {' '.join(sums.values())} {IVECTORS}/sums")
        kaldi.run(f"ivector-extractor-est --num-threads=1 {extractor} {IVECTORS}/sums {extractor}")
    runner.remove(f"{IVECTORS}/*/*")
