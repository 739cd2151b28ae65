"""Boosted MMI: move the Gaussians away from the states that they are mistaken for."""

from collections.abc import Sequence

from plait.engines.hybrid.folder import ADAPTING, BASIS, LDA, MODEL, TREE, UNADAPTED
from plait.engines.hybrid.graph import add_hmms, compose_grammar
from plait.engines.hybrid.phones import NOT_SPEECH
from plait.training.hybrid.gmm import WORDS, GmmStage
from plait.training.hybrid.settings import HybridStage
from plait.training.hybrid.shards import Shard

_ITERATIONS, _BOOST, _SCALE = 4, 0.1, 0.1
_SMOOTHING = 400  # frames, towards the model as it was


def train_mmi(before: GmmStage, shards: Sequence[Shard]) -> None:
    runner, kaldi, stage = before.runner, before.runner.kaldi, HybridStage.MMI
    model = f"{stage}/{MODEL}"
    for name in (TREE, MODEL, LDA, UNADAPTED, ADAPTING, BASIS):
        runner.copy(f"{before.stage}/{name}", f"{stage}/{name}")
    # A weak language model lets more mistakes through, and so teaches more.
    for name in ("L.fst", "G.fst", "symbols"):
        runner.copy(f"{WORDS}/{name}", f"{stage}/{name}")
    compose_grammar(kaldi, stage)
    graph = add_hmms(kaldi, stage, f"{stage}/{TREE}", model, 0.1)

    def make_lattices(shard: Shard) -> None:
        kaldi.run(
            f"gmm-latgen-faster --beam=11 --lattice-beam=6 --max-active=2000 --allow-partial=true "
            f"--acoustic-scale={_SCALE} {model} {graph} {before.features(shard)} ark:-",
            f"lattice-boost-ali --b={_BOOST} --silence-phones={NOT_SPEECH} {model} ark:- "
            f"{before.alignments(shard)} ark:{stage}/lattices.{shard}",
        )
        kaldi.run(f"ali-to-post {before.alignments(shard)} ark:{stage}/posteriors.{shard}")

    def accumulate(shard: Shard) -> None:
        given = f"{model} {before.features(shard)}"
        kaldi.run(
            f"gmm-rescore-lattice {model} ark:{stage}/lattices.{shard} "
            f"ark,s,cs:{before.stage}/features.{shard} ark:-",
            f"lattice-to-post --acoustic-scale={_SCALE} ark:- ark:-",
            f"sum-post --merge=true --drop-frames=true --scale2=-1 ark:{stage}/posteriors.{shard} "
            "ark,s,cs:- ark:-",
            f"gmm-acc-stats2 {given} ark,s,cs:- "
            f"{stage}/numerator.{shard} {stage}/denominator.{shard}",
        )

    runner.each(shards, make_lattices)
    for number in range(_ITERATIONS):
        runner.progress((number + _ITERATIONS) / (2 * _ITERATIONS))
        runner.each(shards, accumulate)
        for name in (f"{stage}/numerator", f"{stage}/denominator"):
            kaldi.run(f"gmm-sum-accs {name} {' '.join(f'{name}.{shard}' for shard in shards)}")
        sums = f"{stage}/numerator {stage}/denominator"
        kaldi.run(
            f"gmm-ismooth-stats --smooth-from-model --tau={_SMOOTHING} {model} "
            f"{stage}/numerator {stage}/smooth"
        )
        kaldi.run(f"gmm-est-gaussians-ebw {model} {stage}/smooth {stage}/denominator {stage}/next")
        kaldi.run(f"gmm-est-weights-ebw {stage}/next {sums} {model}")
    for pattern in ("lattices.*", "numerator*", "denominator*", "*.fst"):
        runner.remove(f"{stage}/{pattern}")
