"""The order of the steps, and the share of the time that each gets."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from plait.engines.hybrid.features import FRAME_RATE
from plait.engines.hybrid.folder import GAUSSIANS, LANGUAGE_NETWORK, Card, Kind
from plait.engines.hybrid.phones import PhoneTable
from plait.files import fingerprint, read_text, write_bytes, write_text
from plait.lexicon import Phones
from plait.lexicon.merging import DEFAULT_DISTANCE, Gaussian, Merge, by_distance, by_ipa
from plait.models.cards import read_json
from plait.scoring.summary import percent
from plait.training.hybrid import alignments, gaussians, inputs, languages, network, words
from plait.training.hybrid.bench import Bench, deal, first_minutes
from plait.training.hybrid.finishing import Finisher, copy_model
from plait.training.hybrid.gaussians import Gaussians
from plait.training.hybrid.mmi import train_mmi
from plait.training.hybrid.report import Report, Result
from plait.training.hybrid.rounds import Schedule
from plait.training.hybrid.settings import Settings, Stage
from plait.training.hybrid.sizes import Sizes

_KINDS = {
    Stage.LDA: Kind.LDA,
    Stage.SAT: Kind.MLLR,
    Stage.MMI: Kind.MLLR,
    Stage.NETWORK: Kind.NETWORK,
}
_GAUSSIANS = TypeAdapter(dict[str, Gaussian])
_FINAL = "final"
# Shares of the budget.
_FOR_LANGUAGES, _FOR_FINISHING, _LEAST_FOR_NETWORK = 0.02, 0.05, 0.2
_DEV_SECONDS, _MAX_DEV_SECONDS = 2.5, 900.0  # the first for each minute of each core
_EPOCHS, _MAX_EPOCHS = 6, 15  # without a time budget, and within one
_RATE, _BATCH_SECONDS, _DROPOUT = 0.001, 24.0, 0.3
_SHOWN = 5


class Recipe:
    def __init__(self, bench: Bench, settings: Settings) -> None:
        self._bench, self._settings = bench, settings
        self._budget = 60 * (settings.max_minutes or math.inf)
        # Before any training, so that a fault in the user's files shows at once.
        self._words = words.gather(settings, bench.corpus)
        self._model = words.choose_model(settings, bench.corpus)
        bench.table = PhoneTable(self._words.phones)
        # A resumed run keeps the sizes that it began with, whatever its time and cores are now.
        work = bench.record.work = bench.record.work or min(1e9, self._budget / 60 * bench.jobs)
        shards = deal(bench.corpus, settings.seed)
        self._available = sum(shard.minutes for shard in shards)
        self._shards = first_minutes(shards, Sizes.affordable(work))
        self._sizes = Sizes(settings, sum(shard.minutes for shard in self._shards), work)
        self._dev = bench.corpus.dev_sample(min(_DEV_SECONDS * work, _MAX_DEV_SECONDS), 10)
        self._results: list[Result] = []
        self._merged: tuple[Phones, ...] = ()

    def run(self) -> tuple[Path, Report]:
        """Returns the folder of the best model too."""
        bench, settings, missing = self._bench, self._settings, self._words.unpronounced
        bench.watcher.say(f"Training on {self._sizes.minutes:.0f} minutes of speech")
        if self._sizes.minutes < 0.9 * self._available:
            bench.watcher.warn(
                f"all {self._available:.0f} minutes would need a larger --max-minutes"
            )
        self._warn(missing, "words have no pronunciation, and count as noise")
        aligned = self._gaussians()
        self._warn(
            lost := alignments.unaligned(aligned), "utterances do not align, and are left out"
        )
        is_bilingual, epochs = len(settings.languages) > 1, None
        if is_bilingual or self._wants(Stage.NETWORK):
            speeds = inputs.SPEEDS if self._wants(Stage.NETWORK) else inputs.SPEEDS[:1]
            bench.step(inputs.FINE, partial(inputs.extract, bench, aligned.shards, speeds), speeds)
        if is_bilingual:
            schedule = Schedule(4, _FOR_LANGUAGES * self._budget, _RATE, 0.2, settings.seed)
            work = partial(languages.train_languages, aligned, settings.languages, schedule)
            bench.step(languages.STEP, work, aligned.stage)
        if self._wants(Stage.NETWORK):
            epochs = self._network(aligned)
        best = min(reversed(self._results), key=lambda own: own.errors)
        final = self._with_languages(best) if is_bilingual else best
        report = Report(
            minutes=bench.spent / 60,
            utterances=len(self._dev),
            stages=self._results,
            final=final,
            network_epochs=epochs,
            left_out=bench.corpus.left_out,
            unaligned=lost,
            unpronounced=missing,
        )
        return bench.folder / (_FINAL if is_bilingual else best.stage), report

    def _gaussians(self) -> Gaussians:
        """Returns the stage with the best alignments."""
        bench, sizes, shards = self._bench, self._sizes, self._shards
        bench.step(gaussians.MFCCS, partial(gaussians.extract, bench, shards))
        entries = [self._words.entries(word) for own in self._words.said.values() for word in own]
        write = partial(words.write_transcripts, bench, self._words, shards, gaussians.WORDS)
        bench.step(gaussians.WORDS, write, hashlib.sha256(ascii(entries).encode()).hexdigest())
        few = first_minutes(shards, sizes.monophone_minutes)
        mono = Gaussians(bench, Stage.MONO, few, (), min(1000, sizes.gaussians // 2))
        self._merged = self._merge(replace(mono, stage="separate"))
        mono = last = replace(mono, merged=self._merged)
        tri, lda, sat = (
            replace(mono, stage=stage, shards=shards, size=round(share * sizes.gaussians))
            for stage, share in ((Stage.TRI, 0.8), (Stage.LDA, 1), (Stage.SAT, 1))
        )
        for stage, work in (
            (mono, partial(self._monophones, mono)),
            (tri, partial(tri.triphones, mono)),
            (lda, partial(lda.lda, tri, sizes.lda_size)),
            (sat, partial(sat.adapted, lda)),
        ):
            if self._wants(Stage(stage.stage)):
                self._stage(Stage(stage.stage), work, (stage.merged, stage.size))
                last = stage
        if self._wants(Stage.MMI):
            some = first_minutes(shards, sizes.mmi_minutes)
            self._stage(Stage.MMI, partial(train_mmi, sat, some), len(some))
        return last

    def _merge(self, separate: Gaussians) -> tuple[Phones, ...]:
        mode = self._settings.phones
        if mode == Merge.DISTANCE:
            self._bench.step(separate.stage, partial(self._monophones, separate), separate.size)
            return by_distance(self._phone_gaussians(separate.stage), DEFAULT_DISTANCE)
        if mode == Merge.IPA:
            return by_ipa(self._bench.table.phones)
        return () if mode else self._words.lexicon.merged

    def _monophones(self, stage: Gaussians) -> None:
        stage.monophones()
        found = _GAUSSIANS.dump_json(alignments.phone_gaussians(stage))
        write_bytes(self._bench.folder / stage.stage / GAUSSIANS, found)

    def _phone_gaussians(self, stage: str) -> dict[str, Gaussian]:
        return read_json(self._bench.folder / stage / GAUSSIANS, _GAUSSIANS)

    def _network(self, aligned: Gaussians) -> float:
        bench, settings, sizes, shape = self._bench, self._settings, self._sizes, self._sizes.shape
        sample, size = first_minutes(self._shards, 30), shape.ivector_size
        extract = partial(inputs.train_extractor, bench, sample, size, sizes.background_gaussians)
        bench.step(inputs.IVECTORS, extract, size)
        make = partial(network.make_examples, aligned, shape, sizes.leaves, settings.seed)
        bench.step(network.EXAMPLES, make, shape)
        left = (1 - _FOR_FINISHING) * self._budget - bench.spent
        schedule = Schedule(
            settings.epochs or (_MAX_EPOCHS if settings.max_minutes else _EPOCHS),
            max(left, _LEAST_FOR_NETWORK * self._budget),
            settings.learning_rate or _RATE,
            _DROPOUT if settings.dropout is None else settings.dropout,
            settings.seed,
        )
        batch = math.ceil((settings.batch_seconds or _BATCH_SECONDS) * FRAME_RATE / network.CHUNK)
        path = bench.folder / Stage.NETWORK / "epochs.txt"

        def work() -> None:
            write_text(path, str(network.train_network(bench, self._shards, schedule, batch)))

        key = settings.epochs, schedule.learning_rate, schedule.dropout, batch
        self._stage(Stage.NETWORK, work, key)
        return float(read_text(path))

    def _stage(self, stage: Stage, work: Callable[[], None], key: object = "") -> None:
        bench, finisher = self._bench, self._finisher
        bench.step(stage, work, key, resumes=stage == Stage.NETWORK, is_leaf=stage == Stage.MMI)
        path = bench.folder / f"{stage}-tuning" / "result.json"

        def tune() -> None:
            context = self._sizes.shape.context * (stage == Stage.NETWORK)
            finisher().complete(stage, _KINDS.get(stage, Kind.DELTAS), context)
            write_text(path, finisher().tune(bench.folder / stage).model_dump_json())

        settings = self._settings
        files = [*settings.texts, *settings.sources.paths, *filter(None, [settings.lexicon])]
        stamp = fingerprint(own for own in files if own.exists())
        bench.step(path.parent.name, tune, (key, settings.units, stamp), is_leaf=True)
        result = read_json(path, TypeAdapter(Result))
        self._results.append(
            result.model_copy(update={"minutes": bench.record.seconds[stage] / 60})
        )
        errors = f"MER {percent(result.mer)}, CER {percent(result.cer)}"
        bench.watcher.say(f"{bench.spent / 60:5.1f} min, {stage}: development {errors}")

    def _finisher(self) -> Finisher:
        lexicon = replace(self._words.in_languages(self._settings.languages), merged=self._merged)
        return Finisher(
            self._bench, lexicon, self._model, self._phone_gaussians(Stage.MONO), self._dev
        )

    def _with_languages(self, best: Result) -> Result:
        bench, folder = self._bench, self._bench.folder / _FINAL
        folder.mkdir(exist_ok=True)
        copy_model(bench.folder / best.stage, folder)
        bench.copy(f"{languages.STEP}/{LANGUAGE_NETWORK}", f"{_FINAL}/{LANGUAGE_NETWORK}")
        Card.load(folder).model_copy(update={"hears_languages": True}).save(folder)
        return self._finisher().tune(folder)

    def _wants(self, stage: Stage) -> bool:
        return list(Stage).index(stage) <= list(Stage).index(self._settings.last_stage)

    def _warn(self, names: list[str], fault: str) -> None:
        if names:
            shown = ", ".join(names[:_SHOWN]) + ", ..." * (len(names) > _SHOWN)
            self._bench.watcher.warn(f"{len(names)} {fault}: {shown}")
