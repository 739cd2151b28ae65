"""Maximum-likelihood GMM stages. Each leaves `tree`, `final.mdl`, and each shard's `features`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from plait.engines.hybrid import features
from plait.engines.hybrid.acoustic import FMLLR
from plait.engines.hybrid.archives import write_matrices
from plait.engines.hybrid.folder import ADAPTING, BASIS, LDA, MODEL, TREE, UNADAPTED
from plait.engines.hybrid.phones import NOT_SPEECH, SILENCE
from plait.lexicon import Phones
from plait.training.hybrid import trees
from plait.training.hybrid.runner import StageRunner
from plait.training.hybrid.settings import HybridStage
from plait.training.hybrid.shards import Shard

MFCCS, WORDS = "mfcc", "words"  # the steps that come before
_SCALES = "--transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1"
_GROWING = 0.7  # the share of the iterations in which Gaussians are added


def extract_mfccs(runner: StageRunner, shards: Sequence[Shard]) -> None:
    def work(shard: Shard) -> None:
        mfccs = features.mfccs(runner.kaldi, {n: c.samples for n, c in shard.clips.items()})
        runner.kaldi.write(f"{MFCCS}/features.{shard}", write_matrices(mfccs))

    runner.each(shards, work)


@dataclass(frozen=True)
class GmmStage:
    """One GMM-HMM training stage, on some of the shards."""

    runner: StageRunner
    stage: str
    shards: Sequence[Shard]
    merged: Sequence[Phones]
    size: int  # Gaussians in all

    @property
    def model(self) -> str:
        return f"{self.stage}/{MODEL}"

    def monophones(self) -> None:
        runner, stage, kaldi = self.runner, self.stage, self.runner.kaldi
        self._derive(features.DELTAS)
        topology = kaldi.write(f"{stage}/topology", trees.gaussian_topology(runner.table))
        sets = trees.write_sets(runner, f"{stage}/sets", trees.roots(runner.table, self.merged))
        kaldi.run(
            f"gmm-init-mono --shared-phones={sets} --train-feats={self.features(self.shards[0])} "
            f"{topology} 39 {self.model} {stage}/{TREE}"
        )
        self._each(self._compile)
        self._each(
            lambda shard: kaldi.run(
                f"align-equal-compiled ark:{stage}/graphs.{shard} {self.features(shard)} "
                f"{self.alignments(shard)}"
            )
        )
        self._train(20, realign={1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18}, least=3)

    def triphones(self, before: "GmmStage") -> None:
        self._derive(features.DELTAS)
        self._start_from(before, lambda shard: before.align(shard, self.features(shard)))
        self._train(12, realign={5, 9})

    def lda(self, before: "GmmStage", size: int) -> None:
        """Train LDA+MLLT: spliced frames, projected to `size` dimensions and then rotated."""
        kaldi, matrix = self.runner.kaldi, f"{self.stage}/{LDA}"

        def accumulate(shard: Shard) -> None:
            spliced = f"{self.stage}/spliced.{shard}"
            kaldi.run(features.SPLICE, f"copy-feats ark:- ark:{spliced}", stdin=self._mfccs(shard))
            command = (
                f"acc-lda --rand-prune=4 {before.model} ark:{spliced} ark,s,cs:- {matrix}.{shard}"
            )
            kaldi.run(*before.posteriors(shard), command)
            self.runner.remove(spliced)

        def project() -> None:
            self._derive(features.SPLICE, f"transform-feats {matrix} ark:- ark:-")

        def rotate() -> None:
            command = f"gmm-acc-mllt --rand-prune=4 {self.model} {{}} ark,s,cs:- {matrix}.{{}}"
            self._each(
                lambda s: kaldi.run(*self.posteriors(s), command.format(self.features(s), s))
            )
            kaldi.run(f"est-mllt {self.stage}/mllt {self._all(matrix)}")
            kaldi.run(f"gmm-transform-means {self.stage}/mllt {self.model} {self.model}")
            kaldi.run(f"compose-transforms {self.stage}/mllt {matrix} {matrix}")
            project()

        self._each(accumulate)
        kaldi.run(f"est-lda --dim={size} {matrix} {self._all(matrix)}")
        project()
        self._start_from(before)
        self._train(13, realign={6, 10}, hooks={1: rotate, 3: rotate, 5: rotate})

    def speaker_adaptive(self, before: "GmmStage") -> None:
        """Do speaker-adaptive training, with the fMLLR transforms that decoding will find too."""
        kaldi, basis = self.runner.kaldi, f"{self.stage}/{BASIS}"
        self.runner.copy(f"{before.stage}/{LDA}", f"{self.stage}/{LDA}")

        def accumulate(shard: Shard) -> None:
            given = f"{before.model} {before.features(shard)} ark,s,cs:-"
            kaldi.run(*before.posteriors(shard), f"gmm-basis-fmllr-accs {given} {basis}.{shard}")

        def transform(by: GmmStage, shard: Shard) -> None:
            plain, fmllr = before.features(shard), f"ark:{self.stage}/transforms.{shard}"
            kaldi.run(
                *by.posteriors(shard), f"{FMLLR} {by.model} {basis} {plain} ark,s,cs:- {fmllr}"
            )
            kaldi.run(f"transform-feats {fmllr} {plain} {self.features(shard)}")

        self._each(accumulate)
        kaldi.run(f"gmm-basis-fmllr-training {before.model} {basis} {self._all(basis)}")
        self.runner.remove(f"{basis}.*")
        self._each(lambda shard: transform(before, shard))
        self._start_from(before)
        self._train(13, {5, 10}, {4: lambda: self._each(lambda shard: transform(self, shard))})
        self.runner.copy(self.model, f"{self.stage}/{ADAPTING}")
        # The first pass needs a model with the same tree, for features that are not yet adapted.
        self._each(
            lambda shard: kaldi.run(
                f"ali-to-post {self.alignments(shard)} ark:-",
                f"gmm-acc-stats-twofeats {self.model} {self.features(shard)} "
                f"{before.features(shard)} ark,s,cs:- {self.stage}/sums.{shard}",
            )
        )
        self._estimate("--remove-low-count-gaussians=false", f"{self.stage}/{UNADAPTED}")

    def features(self, shard: Shard) -> str:
        return f"ark:{self.stage}/features.{shard}"

    def alignments(self, shard: Shard) -> str:
        return f"ark:{self.stage}/alignments.{shard}"

    def posteriors(self, shard: Shard) -> list[str]:
        """Return the commands that give its frames' state posteriors, with silence weighted out."""
        unweighted = f"weight-silence-post 0 {NOT_SPEECH} {self.model} ark:- ark:-"
        return [f"ali-to-post {self.alignments(shard)} ark:-", unweighted]

    def align(self, shard: Shard, given: str | None = None) -> None:
        if not (self.runner.folder / f"{self.stage}/graphs.{shard}").exists():
            self._compile(shard)
        # Monophones would let the first and last phone of an utterance swallow its silence.
        boost = 1.25 if self.stage == HybridStage.MONO else 1
        self.runner.kaldi.run(
            f"gmm-boost-silence --boost={boost} {SILENCE} {self.model} -",
            f"gmm-align-compiled {_SCALES} --beam=10 --retry-beam=60 - "
            f"ark:{self.stage}/graphs.{shard} {given or self.features(shard)} "
            f"{self.alignments(shard)}",
        )

    def _start_from(
        self, before: "GmmStage", first: Callable[[Shard], None] = lambda shard: None
    ) -> None:
        """Build a new tree and model, from the alignments of the stage before."""
        runner, stage, kaldi = self.runner, self.stage, self.runner.kaldi
        runner.copy(f"{before.stage}/topology", f"{stage}/topology")

        def statistics(shard: Shard, command: str) -> None:
            first(shard)
            kaldi.run(
                f"{command} {before.model} {self.features(shard)} {before.alignments(shard)} "
                f"{stage}/tree-statistics.{shard}"
            )

        def convert(shard: Shard) -> None:
            kaldi.run(
                f"convert-ali {before.model} {self.model} {stage}/{TREE} "
                f"{before.alignments(shard)} {self.alignments(shard)}"
            )

        trees.grow(runner, stage, self.shards, statistics, self.merged, self.size // 8)
        kaldi.run(
            f"gmm-init-model {stage}/{TREE} {stage}/tree-statistics {stage}/topology {self.model}"
        )
        self._each(convert)

    def _train(
        self,
        iterations: int,
        realign: Collection[int],
        hooks: dict[int, Callable[[], None]] | None = None,
        least: int = 10,
    ) -> None:
        def accumulate(shard: Shard) -> None:
            if number in realign:
                self.align(shard)
            self.runner.kaldi.run(
                f"gmm-acc-stats-ali {self.model} {self.features(shard)} {self.alignments(shard)} "
                f"{self.stage}/sums.{shard}"
            )

        for number in range(iterations):
            self.runner.progress(number / iterations)
            if hooks and number in hooks:
                hooks[number]()
            self._each(accumulate)
            size = round(self.size * min(1, (number + 1) / (_GROWING * iterations)))
            options = f"--mix-up={size} --power=0.25 --min-gaussian-occupancy={least}"
            self._estimate(options, self.model)
        self.runner.remove(f"{self.stage}/graphs.*")

    def _estimate(self, options: str, output: str) -> None:
        sums = f"{self.stage}/sums"
        self.runner.kaldi.run(
            f"gmm-sum-accs - {self._all(sums)}", f"gmm-est {options} {self.model} - {output}"
        )
        self.runner.remove(f"{sums}.*")

    def _compile(self, shard: Shard) -> None:
        self.runner.kaldi.run(
            f"compile-train-graphs --read-disambig-syms={WORDS}/symbols {self.stage}/{TREE} "
            f"{self.model} {WORDS}/L.fst ark:{WORDS}/text.{shard} ark:{self.stage}/graphs.{shard}"
        )

    def _derive(self, *steps: str) -> None:
        self._each(
            lambda shard: self.runner.kaldi.run(
                *steps, f"copy-feats ark:- {self.features(shard)}", stdin=self._mfccs(shard)
            )
        )

    def _mfccs(self, shard: Shard) -> bytes:
        return self.runner.kaldi.read(f"{MFCCS}/features.{shard}")

    def _each(self, work: Callable[[Shard], object]) -> None:
        self.runner.each(self.shards, work)

    def _all(self, name: str) -> str:
        return " ".join(f"{name}.{shard}" for shard in self.shards)
