"""The second stream: a small network that gives each frame a language."""

from plait.engines.hybrid.archives import write_matrices, write_rows
from plait.engines.hybrid.features import SUBSAMPLING, stacked
from plait.engines.hybrid.folder import LANGUAGE_NETWORK
from plait.training.hybrid import inputs, rounds
from plait.training.hybrid.alignments import phones_of
from plait.training.hybrid.bench import Shard
from plait.training.hybrid.gaussians import Gaussians
from plait.training.hybrid.layers import language_network

STEP = "languages"
_WIDTH = 128
_MERGE = "nnet3-merge-egs --minibatch-size=16,4,1 ark:- ark:-"


def train_languages(before: Gaussians, codes: tuple[str, ...], schedule: rounds.Schedule) -> None:
    """On the main manifest alone: in a pool, a language would be told by its recordings."""
    bench, kaldi = before.bench, before.bench.kaldi
    shards = [shard for shard in before.shards if not shard.weight]
    config = kaldi.write(f"{STEP}/config", language_network(_WIDTH, len(codes) + 1))
    kaldi.run(f"nnet3-init --srand={schedule.seed} {config} {STEP}/0.raw")
    left, right = rounds.context(bench, f"{STEP}/0.raw")

    def make(shard: Shard) -> None:
        heard, phones = inputs.with_phones(inputs.fine_of(bench, shard), phones_of(before, shard))
        labels = {
            number: [
                f"[ {own} 1 ]" for own in bench.table.frame_labels(found, codes)[::SUBSAMPLING]
            ]
            for number, found in phones.items()
        }
        kaldi.run(
            f"nnet3-get-egs --num-pdfs={len(codes) + 1} "
            f"--num-frames=50,20 --left-context={left} --right-context={right} ark:- "
            f"ark,s,cs:{kaldi.write(f'{STEP}/labels.{shard}', write_rows(labels))} "
            f"ark:{STEP}/examples.{shard}",
            stdin=write_matrices({number: stacked(rows) for number, rows in heard.items()}),
        )

    def update(name: str, examples: bytes, seed: int) -> None:
        command = f"nnet3-train --use-gpu=optional --max-param-change=2 {name} ark:- {name}"
        kaldi.run(f"nnet3-shuffle-egs --srand={seed} ark:- ark:-", _MERGE, command, stdin=examples)

    bench.each(shards, make)
    rounds.train(bench, STEP, STEP, shards, schedule, update)
    kaldi.run(
        _MERGE,
        f"nnet3-combine --use-gpu=no {STEP}/averaged.raw ark:- -",
        f"nnet3-copy --prepare-for-test=true - {STEP}/{LANGUAGE_NETWORK}",
        stdin=kaldi.read(f"{STEP}/examples.{shards[0]}"),
    )
    bench.remove(f"{STEP}/examples.*")
