"""Train the acoustic network with lattice-free MMI, as Kaldi's chain models are."""

from collections.abc import Sequence

from plait.engines.hybrid import features
from plait.engines.hybrid.archives import read_matrices, write_matrices, write_rows, write_stretches
from plait.engines.hybrid.features import FRAME_RATE, SUBSAMPLING
from plait.engines.hybrid.folder import BACKGROUND, EXTRACTOR, MODEL, NETWORK, TREE
from plait.training.hybrid import inputs, nnet3, trees
from plait.training.hybrid.alignments import phones_of
from plait.training.hybrid.gmm import GmmStage
from plait.training.hybrid.layers import XENT_WEIGHT, Shape, acoustic_network
from plait.training.hybrid.runner import StageRunner
from plait.training.hybrid.settings import HybridStage
from plait.training.hybrid.shards import Shard

EXAMPLES = "examples"  # the step that comes before
CHUNK = 141  # frames in most examples
_CHUNKS = f"{CHUNK},90,48"
_STAGE = HybridStage.NETWORK
_SUBSAMPLING = f"--frame-subsampling-factor={SUBSAMPLING}"


def make_examples(before: GmmStage, shape: Shape, leaves: int, seed: int) -> None:
    """Make the training examples, the tree, the denominator graph and the initial network."""
    runner, kaldi, step = before.runner, before.runner.kaldi, EXAMPLES
    _grow_tree(before, leaves)
    aligned = dict(runner.each(before.shards, lambda s: (s.number, phones_of(before, s))))
    sequences = {
        number: [phone for phone, _ in alignment]
        for alignments in aligned.values()
        for number, alignment in alignments.items()
    }
    # A small model of the phones: on a CPU, its graph would take longer than the network.
    kaldi.run(
        f"chain-est-phone-lm --ngram-order=3 --no-prune-ngram-order=2 --num-extra-lm-states=100 "
        f"ark:- {step}/phones.fst",
        stdin=write_rows(sequences).encode(),
    )
    tree, model = f"{step}/{TREE}", f"{step}/{MODEL}"
    kaldi.run(
        f"chain-make-den-fst {tree} {model} {step}/phones.fst "
        f"{step}/den.fst {step}/normalization.fst"
    )
    pdfs = int(kaldi.run(f"tree-info {tree}").split()[1])
    config = kaldi.write(f"{step}/config", acoustic_network(shape, pdfs))
    kaldi.run(f"nnet3-init --srand={seed} {config} {step}/0.raw")
    # One frame more on each side, as each pass shifts the examples by up to one.
    left, right = (side + 1 + shape.context for side in nnet3.context(runner, f"{step}/0.raw"))

    def make(shard: Shard) -> None:
        hires = inputs.hires_features(runner, shard)
        matrices, phones = inputs.with_phones(hires, aligned[shard.number])
        extractor = (f"{inputs.IVECTORS}/{name}" for name in (BACKGROUND, EXTRACTOR))
        ivectors = read_matrices(features.ivectors(kaldi, hires, *extractor))
        # Examples take only a series of i-vectors, so each is repeated for every second.
        series = {n: row.repeat(len(hires[n]) // FRAME_RATE + 1, 0) for n, row in ivectors.items()}
        vectors = write_matrices(series)
        with kaldi.scratch() as scratch:
            given = kaldi.write(f"{scratch}/features", write_matrices(matrices))
            kaldi.run(
                f"chain-get-supervision {_SUBSAMPLING} --left-tolerance=5 --right-tolerance=5 "
                f"{tree} {model} ark:- ark:-",
                f"nnet3-chain-get-egs {_SUBSAMPLING} --num-frames={_CHUNKS} --left-context={left} "
                f"--right-context={right} --online-ivector-period={FRAME_RATE} "
                f"--online-ivectors=ark,s,cs:{kaldi.write(f'{scratch}/ivectors', vectors)} "
                f"--srand={seed} {step}/normalization.fst ark:{given} ark,s,cs:- "
                f"ark:{step}/examples.{shard}",
                stdin=write_stretches(phones).encode(),
            )
        runner.progress(shard.number / len(before.shards))

    runner.each(before.shards, make)


def train_network(
    runner: StageRunner, shards: Sequence[Shard], schedule: nnet3.Nnet3Schedule, batch: int
) -> float:
    """Train, and return the epochs made. `batch` counts examples."""
    kaldi, denominator = runner.kaldi, f"{EXAMPLES}/den.fst"
    options = f"--xent-regularize={XENT_WEIGHT} --leaky-hmm-coefficient=0.1"
    # On one thread, in Kaldi's usual build. One for CUDA takes the GPU.
    program = f"nnet3-chain-train --use-gpu=optional {options} --max-param-change=2"

    def merged(seed: int) -> list[str]:
        return [
            f"nnet3-chain-copy-egs --frame-shift={seed % SUBSAMPLING - 1} ark:- ark:-",
            f"nnet3-chain-shuffle-egs --srand={seed} ark:- ark:-",
            f"nnet3-chain-merge-egs --minibatch-size={batch},{max(1, batch // 4)} ark:- ark:-",
        ]

    def update(name: str, examples: bytes, seed: int) -> None:
        command = f"{program} --srand={seed} {name} {denominator} ark:- {name}"
        kaldi.run(*merged(seed), command, stdin=examples)

    epochs = nnet3.train(runner, _STAGE, EXAMPLES, shards, schedule, update)
    # With one network, this only measures its batch statistics again, which averaging spoils.
    main = next(shard for shard in shards if not shard.weight)
    kaldi.run(
        "nnet3-chain-subset-egs --n=400 ark:- ark:-",
        *merged(1),
        f"nnet3-chain-combine --use-gpu=no {options} {denominator} {_STAGE}/averaged.raw ark:- -",
        f"nnet3-copy --prepare-for-test=true - {_STAGE}/{NETWORK}",
        stdin=kaldi.read(f"{EXAMPLES}/examples.{main}"),
    )
    for folder, names in ((EXAMPLES, (TREE, MODEL)), (inputs.IVECTORS, (BACKGROUND, EXTRACTOR))):
        for name in names:
            runner.copy(f"{folder}/{name}", f"{_STAGE}/{name}")
    return epochs


def _grow_tree(before: GmmStage, leaves: int) -> None:
    """Build the left-biphone tree, at the network's frame rate."""
    runner, kaldi, step = before.runner, before.runner.kaldi, EXAMPLES
    topology = kaldi.write(f"{step}/topology", trees.network_topology(runner.table))
    kaldi.run(f"gmm-init-mono {topology} 1 {step}/plain.mdl {step}/plain.tree")

    def statistics(shard: Shard, command: str) -> None:
        fewer = f"{step}/features.{shard}"
        kaldi.run(f"subsample-feats --n={SUBSAMPLING} {before.features(shard)} ark:{fewer}")
        kaldi.run(
            f"convert-ali {_SUBSAMPLING} {before.model} {step}/plain.mdl {step}/plain.tree "
            f"{before.alignments(shard)} ark:-",
            f"{command} {step}/plain.mdl ark:{fewer} ark,s,cs:- {step}/tree-statistics.{shard}",
        )
        runner.remove(fewer)

    trees.grow(runner, step, before.shards, statistics, before.merged, leaves, context=2)
    kaldi.run(f"gmm-init-model {step}/{TREE} {step}/tree-statistics {topology} {step}/plain.mdl")
    kaldi.run(f"copy-transition-model {step}/plain.mdl {step}/{MODEL}")
