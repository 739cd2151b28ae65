"""Boosted MMI: move the Gaussians away from the states that they are mistaken for."""

from collections.abc import Sequence

from plait.engines.hybrid.folder import ADAPTING, BASIS, LDA, MODEL, TREE, UNADAPTED
from plait.engines.hybrid.graph import add_hmms, compose_grammar
from plait.engines.hybrid.phones import NOT_SPEECH
from plait.training.hybrid.bench import Shard
from plait.training.hybrid.gaussians import WORDS, Gaussians
from plait.training.hybrid.settings import Stage

_ROUNDS, _BOOST, _SCALE = 4, 0.1, 0.1
_SMOOTHING = 400  # frames, towards the model as it was


def train_mmi(before: Gaussians, shards: Sequence[Shard]) -> None:
    bench, kaldi, stage = before.bench, before.bench.kaldi, Stage.MMI
    model = f"{stage}/{MODEL}"
    for name in (TREE, MODEL, LDA, UNADAPTED, ADAPTING, BASIS):
        bench.copy(f"{before.stage}/{name}", f"{stage}/{name}")
    # A weak grammar lets more mistakes through, and so teaches more.
    for name in ("L.fst", "G.fst", "symbols"):
        bench.copy(f"{WORDS}/{name}", f"{stage}/{name}")
    compose_grammar(kaldi, stage)
    graph = add_hmms(kaldi, stage, f"{stage}/{TREE}", model, 0.1)

    def confuse(shard: Shard) -> None:
        kaldi.run(
            f"gmm-latgen-faster --beam=11 --lattice-beam=6 --max-active=2000 --allow-partial=true "
            f"--acoustic-scale={_SCALE} {model} {graph} {before.features(shard)} ark:-",
            f"lattice-boost-ali --b={_BOOST} --silence-phones={NOT_SPEECH} {model} ark:- "
            f"{before.alignments(shard)} ark:{stage}/lattices.{shard}",
        )
        kaldi.run(f"ali-to-post {before.alignments(shard)} ark:{stage}/truth.{shard}")

    def gather(shard: Shard) -> None:
        given = f"{model} {before.features(shard)}"
        kaldi.run(
            f"gmm-rescore-lattice {model} ark:{stage}/lattices.{shard} "
            f"ark,s,cs:{before.stage}/features.{shard} ark:-",
            f"lattice-to-post --acoustic-scale={_SCALE} ark:- ark:-",
            f"sum-post --merge=true --drop-frames=true --scale2=-1 ark:{stage}/truth.{shard} "
            "ark,s,cs:- ark:-",
            f"gmm-acc-stats2 {given} ark,s,cs:- {stage}/right.{shard} {stage}/wrong.{shard}",
        )

    bench.each(shards, confuse)
    for number in range(_ROUNDS):
        bench.progress((number + _ROUNDS) / (2 * _ROUNDS))
        bench.each(shards, gather)
        for name in (f"{stage}/right", f"{stage}/wrong"):
            kaldi.run(f"gmm-sum-accs {name} {' '.join(f'{name}.{shard}' for shard in shards)}")
        sums = f"{stage}/right {stage}/wrong"
        kaldi.run(
            f"gmm-ismooth-stats --smooth-from-model --tau={_SMOOTHING} {model} "
            f"{stage}/right {stage}/smooth"
        )
        kaldi.run(f"gmm-est-gaussians-ebw {model} {stage}/smooth {stage}/wrong {stage}/next")
        kaldi.run(f"gmm-est-weights-ebw {stage}/next {sums} {model}")
    for pattern in ("lattices.*", "right*", "wrong*", "*.fst"):
        bench.remove(f"{stage}/{pattern}")
