"""Train the small TDNN that does frame-level language identification."""

from plait.engines.hybrid.archives import write_matrices, write_rows
from plait.engines.hybrid.features import SUBSAMPLING, stacked
from plait.engines.hybrid.folder import LANGUAGE_NETWORK
from plait.training.hybrid import inputs, nnet3
from plait.training.hybrid.alignments import phones_of
from plait.training.hybrid.gmm import GmmStage
from plait.training.hybrid.layers import language_network
from plait.training.hybrid.shards import Shard

STEP = "languages"
_WIDTH = 128
_MERGE = "nnet3-merge-egs --minibatch-size=16,4,1 ark:- ark:-"


def train_language_id(
    before: GmmStage, codes: tuple[str, ...], schedule: nnet3.Nnet3Schedule
) -> None:
    """Train on the main manifest alone, as a pool's recordings would give its language away."""
    runner, kaldi = before.runner, before.runner.kaldi
    shards = [shard for shard in before.shards if not shard.weight]
    config = kaldi.write(f"{STEP}/config", language_network(_WIDTH, len(codes) + 1))
    kaldi.run(f"nnet3-init --srand={schedule.seed} {config} {STEP}/0.raw")
    left, right = nnet3.context(runner, f"{STEP}/0.raw")

    def make(shard: Shard) -> None:
        hires = inputs.hires_features(runner, shard)
        matrices, phones = inputs.with_phones(hires, phones_of(before, shard))
        labels = {
            number: [
                f"[ {label} 1 ]"
                for label in runner.table.frame_labels(alignment, codes)[::SUBSAMPLING]
            ]
            for number, alignment in phones.items()
        }
        kaldi.run(
            f"nnet3-get-egs --num-pdfs={len(codes) + 1} "
            f"--num-frames=50,20 --left-context={left} --right-context={right} ark:- "
            f"ark,s,cs:{kaldi.write(f'{STEP}/labels.{shard}', write_rows(labels))} "
            f"ark:{STEP}/examples.{shard}",
            stdin=write_matrices({number: stacked(rows) for number, rows in matrices.items()}),
        )

    def update(name: str, examples: bytes, seed: int) -> None:
        command = f"nnet3-train --use-gpu=optional --max-param-change=2 {name} ark:- {name}"
        kaldi.run(f"nnet3-shuffle-egs --srand={seed} ark:- ark:-", _MERGE, command, stdin=examples)

    runner.each(shards, make)
    nnet3.train(runner, STEP, STEP, shards, schedule, update)
    kaldi.run(
        _MERGE,
        f"nnet3-combine --use-gpu=no {STEP}/averaged.raw ark:- -",
        f"nnet3-copy --prepare-for-test=true - {STEP}/{LANGUAGE_NETWORK}",
        stdin=kaldi.read(f"{STEP}/examples.{shards[0]}"),
    )
    runner.remove(f"{STEP}/examples.*")
