"""Maximum-likelihood stages. Each leaves `tree`, `final.mdl`, and each shard's `features`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from plait.engines.hybrid import features
from plait.engines.hybrid.acoustic import FMLLR
from plait.engines.hybrid.archives import write_matrices
from plait.engines.hybrid.folder import ADAPTING, BASIS, LDA, MODEL, TREE, UNADAPTED
from plait.engines.hybrid.phones import NOT_SPEECH, SILENCE
from plait.lexicon import Phones
from plait.training.hybrid import trees
from plait.training.hybrid.bench import Bench, Shard
from plait.training.hybrid.settings import Stage

MFCCS, WORDS = "mfcc", "words"  # the steps that come before
_SCALES = "--transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1"
_GROWING = 0.7  # the share of the rounds in which Gaussians are added


def extract(bench: Bench, shards: Sequence[Shard]) -> None:
    def work(shard: Shard) -> None:
        found = features.mfccs(bench.kaldi, {n: c.samples for n, c in shard.clips.items()})
        bench.kaldi.write(f"{MFCCS}/features.{shard}", write_matrices(found))

    bench.each(shards, work)


@dataclass(frozen=True)
class Gaussians:
    """One stage, on some of the shards."""

    bench: Bench
    stage: str
    shards: Sequence[Shard]
    merged: Sequence[Phones]
    size: int  # Gaussians in all

    @property
    def model(self) -> str:
        return f"{self.stage}/{MODEL}"

    def monophones(self) -> None:
        bench, stage, kaldi = self.bench, self.stage, self.bench.kaldi
        self._derive(features.DELTAS)
        topology = kaldi.write(f"{stage}/topology", trees.gaussian_topology(bench.table))
        sets = trees.write_sets(bench, f"{stage}/sets", trees.roots(bench.table, self.merged))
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

    def triphones(self, before: "Gaussians") -> None:
        self._derive(features.DELTAS)
        self._start_from(before, lambda shard: before.align(shard, self.features(shard)))
        self._train(12, realign={5, 9})

    def lda(self, before: "Gaussians", size: int) -> None:
        """Spliced frames, projected to `size` dimensions and then rotated by MLLT."""
        kaldi, matrix = self.bench.kaldi, f"{self.stage}/{LDA}"

        def gather(shard: Shard) -> None:
            spliced = f"{self.stage}/spliced.{shard}"
            kaldi.run(features.SPLICE, f"copy-feats ark:- ark:{spliced}", stdin=self._mfccs(shard))
            command = (
                f"acc-lda --rand-prune=4 {before.model} ark:{spliced} ark,s,cs:- {matrix}.{shard}"
            )
            kaldi.run(*before.speech(shard), command)
            self.bench.remove(spliced)

        def project() -> None:
            self._derive(features.SPLICE, f"transform-feats {matrix} ark:- ark:-")

        def rotate() -> None:
            command = f"gmm-acc-mllt --rand-prune=4 {self.model} {{}} ark,s,cs:- {matrix}.{{}}"
            self._each(lambda s: kaldi.run(*self.speech(s), command.format(self.features(s), s)))
            kaldi.run(f"est-mllt {self.stage}/mllt {self._all(matrix)}")
            kaldi.run(f"gmm-transform-means {self.stage}/mllt {self.model} {self.model}")
            kaldi.run(f"compose-transforms {self.stage}/mllt {matrix} {matrix}")
            project()

        self._each(gather)
        kaldi.run(f"est-lda --dim={size} {matrix} {self._all(matrix)}")
        project()
        self._start_from(before)
        self._train(13, realign={6, 10}, hooks={1: rotate, 3: rotate, 5: rotate})

    def adapted(self, before: "Gaussians") -> None:
        """Speaker-adaptive training, with the fMLLR transforms that decoding will find too."""
        kaldi, basis = self.bench.kaldi, f"{self.stage}/{BASIS}"
        self.bench.copy(f"{before.stage}/{LDA}", f"{self.stage}/{LDA}")

        def gather(shard: Shard) -> None:
            given = f"{before.model} {before.features(shard)} ark,s,cs:-"
            kaldi.run(*before.speech(shard), f"gmm-basis-fmllr-accs {given} {basis}.{shard}")

        def transform(by: Gaussians, shard: Shard) -> None:
            plain, found = before.features(shard), f"ark:{self.stage}/transforms.{shard}"
            kaldi.run(*by.speech(shard), f"{FMLLR} {by.model} {basis} {plain} ark,s,cs:- {found}")
            kaldi.run(f"transform-feats {found} {plain} {self.features(shard)}")

        self._each(gather)
        kaldi.run(f"gmm-basis-fmllr-training {before.model} {basis} {self._all(basis)}")
        self.bench.remove(f"{basis}.*")
        self._each(lambda shard: transform(before, shard))
        self._start_from(before)
        self._train(13, {5, 10}, {4: lambda: self._each(lambda shard: transform(self, shard))})
        self.bench.copy(self.model, f"{self.stage}/{ADAPTING}")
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

    def speech(self, shard: Shard) -> list[str]:
        """The commands that give the states of its frames, without those of silence."""
        unweighted = f"weight-silence-post 0 {NOT_SPEECH} {self.model} ark:- ark:-"
        return [f"ali-to-post {self.alignments(shard)} ark:-", unweighted]

    def align(self, shard: Shard, given: str | None = None) -> None:
        if not (self.bench.folder / f"{self.stage}/graphs.{shard}").exists():
            self._compile(shard)
        # Monophones would let the first and last phone of an utterance swallow its silence.
        boost = 1.25 if self.stage == Stage.MONO else 1
        self.bench.kaldi.run(
            f"gmm-boost-silence --boost={boost} {SILENCE} {self.model} -",
            f"gmm-align-compiled {_SCALES} --beam=10 --retry-beam=60 - "
            f"ark:{self.stage}/graphs.{shard} {given or self.features(shard)} "
            f"{self.alignments(shard)}",
        )

    def _start_from(
        self, before: "Gaussians", first: Callable[[Shard], None] = lambda shard: None
    ) -> None:
        """A new tree and model, from the alignments of the stage before."""
        bench, stage, kaldi = self.bench, self.stage, self.bench.kaldi
        bench.copy(f"{before.stage}/topology", f"{stage}/topology")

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

        trees.grow(bench, stage, self.shards, statistics, self.merged, self.size // 8)
        kaldi.run(
            f"gmm-init-model {stage}/{TREE} {stage}/tree-statistics {stage}/topology {self.model}"
        )
        self._each(convert)

    def _train(
        self,
        rounds: int,
        realign: Collection[int],
        hooks: dict[int, Callable[[], None]] | None = None,
        least: int = 10,
    ) -> None:
        def gather(shard: Shard) -> None:
            if number in realign:
                self.align(shard)
            self.bench.kaldi.run(
                f"gmm-acc-stats-ali {self.model} {self.features(shard)} {self.alignments(shard)} "
                f"{self.stage}/sums.{shard}"
            )

        for number in range(rounds):
            self.bench.progress(number / rounds)
            if hooks and number in hooks:
                hooks[number]()
            self._each(gather)
            size = round(self.size * min(1, (number + 1) / (_GROWING * rounds)))
            options = f"--mix-up={size} --power=0.25 --min-gaussian-occupancy={least}"
            self._estimate(options, self.model)
        self.bench.remove(f"{self.stage}/graphs.*")

    def _estimate(self, options: str, output: str) -> None:
        sums = f"{self.stage}/sums"
        self.bench.kaldi.run(
            f"gmm-sum-accs - {self._all(sums)}", f"gmm-est {options} {self.model} - {output}"
        )
        self.bench.remove(f"{sums}.*")

    def _compile(self, shard: Shard) -> None:
        self.bench.kaldi.run(
            f"compile-train-graphs --read-disambig-syms={WORDS}/symbols {self.stage}/{TREE} "
            f"{self.model} {WORDS}/L.fst ark:{WORDS}/text.{shard} ark:{self.stage}/graphs.{shard}"
        )

    def _derive(self, *steps: str) -> None:
        self._each(
            lambda shard: self.bench.kaldi.run(
                *steps, f"copy-feats ark:- {self.features(shard)}", stdin=self._mfccs(shard)
            )
        )

    def _mfccs(self, shard: Shard) -> bytes:
        return self.bench.kaldi.read(f"{MFCCS}/features.{shard}")

    def _each(self, work: Callable[[Shard], object]) -> None:
        self.bench.each(self.shards, work)

    def _all(self, name: str) -> str:
        return " ".join(f"{name}.{shard}" for shard in self.shards)
