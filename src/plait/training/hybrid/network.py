"""The acoustic network, trained with lattice-free MMI."""

from collections.abc import Sequence

from plait.engines.hybrid import features
from plait.engines.hybrid.archives import read_matrices, write_matrices, write_rows, write_stretches
from plait.engines.hybrid.features import FRAME_RATE, SUBSAMPLING
from plait.engines.hybrid.folder import BACKGROUND, EXTRACTOR, MODEL, NETWORK, TREE
from plait.training.hybrid import inputs, rounds, trees
from plait.training.hybrid.alignments import phones_of
from plait.training.hybrid.bench import Bench, Shard
from plait.training.hybrid.gaussians import Gaussians
from plait.training.hybrid.layers import XENT_WEIGHT, Shape, acoustic_network
from plait.training.hybrid.settings import Stage

EXAMPLES = "examples"  # the step that comes before
CHUNK = 141  # frames in most examples
_CHUNKS = f"{CHUNK},90,48"
_STAGE = Stage.NETWORK
_SUBSAMPLING = f"--frame-subsampling-factor={SUBSAMPLING}"


def make_examples(before: Gaussians, shape: Shape, leaves: int, seed: int) -> None:
    """Also the tree, the graph of all rival phone sequences, and the untrained network."""
    bench, kaldi, own = before.bench, before.bench.kaldi, EXAMPLES
    _grow_tree(before, leaves)
    aligned = dict(
        zip(
            map(str, before.shards),
            bench.each(before.shards, lambda s: phones_of(before, s)),
            strict=True,
        )
    )
    said = {n: [p for p, _ in phones] for found in aligned.values() for n, phones in found.items()}
    # A small model of the phones: on a CPU, its graph would take longer than the network.
    kaldi.run(
        f"chain-est-phone-lm --ngram-order=3 --no-prune-ngram-order=2 --num-extra-lm-states=100 "
        f"ark:- {own}/phones.fst",
        stdin=write_rows(said).encode(),
    )
    tree, model = f"{own}/{TREE}", f"{own}/{MODEL}"
    kaldi.run(
        f"chain-make-den-fst {tree} {model} {own}/phones.fst {own}/rivals.fst {own}/start.fst"
    )
    densities = int(kaldi.run(f"tree-info {tree}").split()[1])
    config = kaldi.write(f"{own}/config", acoustic_network(shape, densities))
    kaldi.run(f"nnet3-init --srand={seed} {config} {own}/0.raw")
    # One frame more on each side, as each pass shifts the examples by up to one.
    left, right = (side + 1 + shape.context for side in rounds.context(bench, f"{own}/0.raw"))

    def make(shard: Shard) -> None:
        fine = inputs.fine_of(bench, shard)
        heard, phones = inputs.with_phones(fine, aligned[str(shard)])
        voices = (f"{inputs.IVECTORS}/{name}" for name in (BACKGROUND, EXTRACTOR))
        found = read_matrices(features.ivectors(kaldi, fine, *voices))
        # Examples take only a series of i-vectors, so each is repeated for every second.
        series = {n: own.repeat(len(fine[n]) // FRAME_RATE + 1, 0) for n, own in found.items()}
        vectors = write_matrices(series)
        with kaldi.scratch() as scratch:
            given = kaldi.write(f"{scratch}/features", write_matrices(heard))
            kaldi.run(
                f"chain-get-supervision {_SUBSAMPLING} --left-tolerance=5 --right-tolerance=5 "
                f"{tree} {model} ark:- ark:-",
                f"nnet3-chain-get-egs {_SUBSAMPLING} --num-frames={_CHUNKS} --left-context={left} "
                f"--right-context={right} --online-ivector-period={FRAME_RATE} "
                f"--online-ivectors=ark,s,cs:{kaldi.write(f'{scratch}/ivectors', vectors)} "
                f"--srand={seed} {own}/start.fst ark:{given} ark,s,cs:- "
                f"ark:{own}/examples.{shard}",
                stdin=write_stretches(phones).encode(),
            )
        bench.progress(shard.number / len(before.shards))

    bench.each(before.shards, make)


def train_network(
    bench: Bench, shards: Sequence[Shard], schedule: rounds.Schedule, batch: int
) -> float:
    """Returns the epochs made. `batch` counts examples."""
    kaldi, rivals = bench.kaldi, f"{EXAMPLES}/rivals.fst"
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
        command = f"{program} --srand={seed} {name} {rivals} ark:- {name}"
        kaldi.run(*merged(seed), command, stdin=examples)

    epochs = rounds.train(bench, _STAGE, EXAMPLES, shards, schedule, update)
    # With one network, this only measures its batch statistics again, which averaging spoils.
    main = next(shard for shard in shards if not shard.weight)
    kaldi.run(
        "nnet3-chain-subset-egs --n=400 ark:- ark:-",
        *merged(1),
        f"nnet3-chain-combine --use-gpu=no {options} {rivals} {_STAGE}/averaged.raw ark:- -",
        f"nnet3-copy --prepare-for-test=true - {_STAGE}/{NETWORK}",
        stdin=kaldi.read(f"{EXAMPLES}/examples.{main}"),
    )
    for folder, names in ((EXAMPLES, (TREE, MODEL)), (inputs.IVECTORS, (BACKGROUND, EXTRACTOR))):
        for name in names:
            bench.copy(f"{folder}/{name}", f"{_STAGE}/{name}")
    return epochs


def _grow_tree(before: Gaussians, leaves: int) -> None:
    """Over each phone and the one before it, at the network's frame rate."""
    bench, kaldi, own = before.bench, before.bench.kaldi, EXAMPLES
    topology = kaldi.write(f"{own}/topology", trees.network_topology(bench.table))
    kaldi.run(f"gmm-init-mono {topology} 1 {own}/plain.mdl {own}/plain.tree")

    def statistics(shard: Shard, command: str) -> None:
        fewer = f"{own}/features.{shard}"
        kaldi.run(f"subsample-feats --n={SUBSAMPLING} {before.features(shard)} ark:{fewer}")
        kaldi.run(
            f"convert-ali {_SUBSAMPLING} {before.model} {own}/plain.mdl {own}/plain.tree "
            f"{before.alignments(shard)} ark:-",
            f"{command} {own}/plain.mdl ark:{fewer} ark,s,cs:- {own}/tree-statistics.{shard}",
        )
        bench.remove(fewer)

    trees.grow(bench, own, before.shards, statistics, before.merged, leaves, context=2)
    kaldi.run(f"gmm-init-model {own}/{TREE} {own}/tree-statistics {topology} {own}/plain.mdl")
    kaldi.run(f"copy-transition-model {own}/plain.mdl {own}/{MODEL}")
