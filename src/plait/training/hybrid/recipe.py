"""The Kaldi recipe: the order of the steps, and the share of the time that each gets."""

import hashlib
import logging
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from plait.engines.hybrid.features import FRAME_RATE
from plait.engines.hybrid.folder import GAUSSIANS, LANGUAGE_NETWORK, AcousticModelKind, HybridCard
from plait.engines.hybrid.phones import PhoneTable
from plait.files import fingerprint, read_text, write_bytes, write_text
from plait.lexicon import Phones
from plait.lexicon.merging import DEFAULT_DISTANCE, Gaussian, Merge, by_distance, by_ipa
from plait.models.cards import read_json
from plait.scoring.summary import percent
from plait.training.corpus import first_few
from plait.training.finishing import DevSample
from plait.training.hybrid import alignments, chain, gmm, inputs, language_id, words
from plait.training.hybrid.finishing import HybridFinisher, copy_model
from plait.training.hybrid.gmm import GmmStage
from plait.training.hybrid.mmi import train_mmi
from plait.training.hybrid.nnet3 import Nnet3Schedule
from plait.training.hybrid.report import HybridReport, StageResult
from plait.training.hybrid.runner import StageRunner
from plait.training.hybrid.settings import HybridSettings, HybridStage
from plait.training.hybrid.shards import first_minutes, make_shards
from plait.training.hybrid.sizes import ModelSizes

logger = logging.getLogger(__name__)

_KINDS = {
    HybridStage.LDA: AcousticModelKind.LDA,
    HybridStage.SAT: AcousticModelKind.MLLR,
    HybridStage.MMI: AcousticModelKind.MLLR,
    HybridStage.NETWORK: AcousticModelKind.NETWORK,
}
_GAUSSIANS = TypeAdapter(dict[str, Gaussian])
_FINAL = "final"
# Shares of the budget.
_FOR_LANGUAGES, _FOR_FINISHING, _LEAST_FOR_NETWORK = 0.02, 0.05, 0.2
_DEV_SECONDS, _MAX_DEV_SECONDS = 2.5, 900.0  # the first for each minute of each core
_EPOCHS, _MAX_EPOCHS = 6, 15  # without a time budget, and within one
_RATE, _BATCH_SECONDS, _DROPOUT = 0.001, 24.0, 0.3


class HybridRecipe:
    def __init__(self, runner: StageRunner, settings: HybridSettings) -> None:
        self._runner, self._settings = runner, settings
        self._budget = settings.budget
        # Before any training, so that a fault in the user's files shows at once.
        self._lexicon = words.build_lexicon(settings, runner.corpus)
        self._lm = words.choose_lm(settings, runner.corpus)
        runner.table = PhoneTable(self._lexicon.phones)
        # A resumed run keeps the sizes that it began with, whatever its time and cores are now.
        work = runner.record.work = runner.record.work or min(1e9, self._budget / 60 * runner.jobs)
        shards = make_shards(runner.corpus, settings.seed)
        self._available = sum(shard.minutes for shard in shards)
        self._shards = first_minutes(shards, ModelSizes.affordable(work))
        kept = {clip for shard in self._shards for clip in shard.clips.values()}
        self.trained_on = runner.corpus.limited_to(kept)
        self._sizes = ModelSizes(settings, sum(shard.minutes for shard in self._shards), work)
        self._dev = DevSample.of(runner.corpus, min(_DEV_SECONDS * work, _MAX_DEV_SECONDS))
        self._results: list[StageResult] = []
        self._merged: tuple[Phones, ...] = ()

    def run(self) -> tuple[Path, HybridReport]:
        """Run every stage. Return the folder of the best model, and the report."""
        runner, settings, missing = self._runner, self._settings, self._lexicon.unpronounced
        logger.info("Training on %.0f minutes of speech", self._sizes.minutes)
        if self._sizes.minutes < 0.9 * self._available:
            logger.warning("all %.0f minutes would need a larger --max-minutes", self._available)
        self._warn(missing, "words have no pronunciation, and count as noise")
        aligned = self._gmm_stages()
        unaligned = alignments.unaligned(aligned)
        self._warn(unaligned, "utterances do not align, and are left out")
        is_bilingual, epochs = len(settings.languages) > 1, None
        if is_bilingual or self._wants(HybridStage.NETWORK):
            speeds = inputs.SPEEDS if self._wants(HybridStage.NETWORK) else inputs.SPEEDS[:1]
            runner.step(
                inputs.HIRES, partial(inputs.extract, runner, aligned.shards, speeds), speeds
            )
        if is_bilingual:
            schedule = Nnet3Schedule(4, _FOR_LANGUAGES * self._budget, _RATE, 0.2, settings.seed)
            work = partial(language_id.train_language_id, aligned, settings.languages, schedule)
            runner.step(language_id.STEP, work, aligned.stage)
        if self._wants(HybridStage.NETWORK):
            epochs = self._network(aligned)
        best = min(reversed(self._results), key=lambda result: result.errors)
        final = self._with_language_id(best) if is_bilingual else best
        report = HybridReport(
            minutes=runner.spent / 60,
            utterances=len(self._dev.clips),
            stages=self._results,
            final=final,
            network_epochs=epochs,
            left_out=runner.corpus.left_out,
            unaligned=unaligned,
            unpronounced=missing,
        )
        return runner.folder / (_FINAL if is_bilingual else best.stage), report

    def _gmm_stages(self) -> GmmStage:
        """Run the GMM stages, and return the one with the best alignments."""
        runner, sizes, shards = self._runner, self._sizes, self._shards
        runner.step(gmm.MFCCS, partial(gmm.extract_mfccs, runner, shards))
        transcripts = self._lexicon.transcripts.values()
        entries = [self._lexicon.entries(word) for transcript in transcripts for word in transcript]
        write = partial(words.write_transcripts, runner, self._lexicon, shards, gmm.WORDS)
        runner.step(gmm.WORDS, write, hashlib.sha256(ascii(entries).encode()).hexdigest())
        few = first_minutes(shards, sizes.monophone_minutes)
        mono = GmmStage(runner, HybridStage.MONO, few, (), min(1000, sizes.gaussians // 2))
        self._merged = self._merge(replace(mono, stage="separate"))
        mono = last = replace(mono, merged=self._merged)
        tri, lda, sat = (
            replace(mono, stage=stage, shards=shards, size=round(share * sizes.gaussians))
            for stage, share in ((HybridStage.TRI, 0.8), (HybridStage.LDA, 1), (HybridStage.SAT, 1))
        )
        for stage, work in (
            (mono, partial(self._monophones, mono)),
            (tri, partial(tri.triphones, mono)),
            (lda, partial(lda.lda, tri, sizes.lda_size)),
            (sat, partial(sat.speaker_adaptive, lda)),
        ):
            if self._wants(HybridStage(stage.stage)):
                self._stage(HybridStage(stage.stage), work, (stage.merged, stage.size))
                last = stage
        if self._wants(HybridStage.MMI):
            some = first_minutes(shards, sizes.mmi_minutes)
            self._stage(HybridStage.MMI, partial(train_mmi, sat, some), len(some))
        return last

    def _merge(self, separate: GmmStage) -> tuple[Phones, ...]:
        mode = self._settings.phones
        if mode == Merge.DISTANCE:
            self._runner.step(separate.stage, partial(self._monophones, separate), separate.size)
            return by_distance(self._phone_gaussians(separate.stage), DEFAULT_DISTANCE)
        if mode == Merge.IPA:
            return by_ipa(self._runner.table.phones)
        return () if mode else self._lexicon.full.merged

    def _monophones(self, stage: GmmStage) -> None:
        stage.monophones()
        content = _GAUSSIANS.dump_json(alignments.phone_gaussians(stage))
        write_bytes(self._runner.folder / stage.stage / GAUSSIANS, content)

    def _phone_gaussians(self, stage: str) -> dict[str, Gaussian]:
        return read_json(self._runner.folder / stage / GAUSSIANS, _GAUSSIANS)

    def _network(self, aligned: GmmStage) -> float:
        runner, settings, sizes, shape = (
            self._runner,
            self._settings,
            self._sizes,
            self._sizes.shape,
        )
        sample, size = first_minutes(self._shards, 30), shape.ivector_size
        extract = partial(inputs.train_extractor, runner, sample, size, sizes.background_gaussians)
        runner.step(inputs.IVECTORS, extract, size)
        make = partial(chain.make_examples, aligned, shape, sizes.leaves, settings.seed)
        runner.step(chain.EXAMPLES, make, shape)
        left = (1 - _FOR_FINISHING) * self._budget - runner.spent
        schedule = Nnet3Schedule(
            settings.epochs or (_MAX_EPOCHS if settings.max_minutes else _EPOCHS),
            max(left, _LEAST_FOR_NETWORK * self._budget),
            settings.learning_rate or _RATE,
            _DROPOUT if settings.dropout is None else settings.dropout,
            settings.seed,
        )
        batch = math.ceil((settings.batch_seconds or _BATCH_SECONDS) * FRAME_RATE / chain.CHUNK)
        path = runner.folder / HybridStage.NETWORK / "epochs.txt"

        def work() -> None:
            write_text(path, str(chain.train_network(runner, self._shards, schedule, batch)))

        key = settings.epochs, schedule.learning_rate, schedule.dropout, batch
        self._stage(HybridStage.NETWORK, work, key)
        return float(read_text(path))

    def _stage(self, stage: HybridStage, work: Callable[[], None], key: object = "") -> None:
        runner, finisher = self._runner, self._finisher
        runner.step(
            stage, work, key, resumes=stage == HybridStage.NETWORK, is_leaf=stage == HybridStage.MMI
        )
        path = runner.folder / f"{stage}-tuning" / "result.json"

        def tune() -> None:
            context = self._sizes.shape.context * (stage == HybridStage.NETWORK)
            finisher().complete(stage, _KINDS.get(stage, AcousticModelKind.DELTAS), context)
            write_text(path, finisher().tune(runner.folder / stage).model_dump_json())

        settings = self._settings
        files = [*settings.text, *settings.sources.paths, *filter(None, [settings.lexicon])]
        stamp = fingerprint(filter(Path.exists, files))
        runner.step(path.parent.name, tune, (key, settings.units, stamp), is_leaf=True)
        result = read_json(path, TypeAdapter(StageResult))
        self._results.append(
            result.model_copy(update={"minutes": runner.record.seconds[stage] / 60})
        )
        errors = f"MER {percent(result.mer)}, CER {percent(result.cer)}"
        logger.info("%5.1f min, %s: development %s", runner.spent / 60, stage, errors)

    def _finisher(self) -> HybridFinisher:
        lexicon = replace(self._lexicon.in_languages(self._settings.languages), merged=self._merged)
        return HybridFinisher(
            self._runner, lexicon, self._lm, self._phone_gaussians(HybridStage.MONO), self._dev
        )

    def _with_language_id(self, best: StageResult) -> StageResult:
        runner, folder = self._runner, self._runner.folder / _FINAL
        folder.mkdir(exist_ok=True)
        copy_model(runner.folder / best.stage, folder)
        runner.copy(f"{language_id.STEP}/{LANGUAGE_NETWORK}", f"{_FINAL}/{LANGUAGE_NETWORK}")
        HybridCard.load(folder).model_copy(update={"hears_languages": True}).save(folder)
        return self._finisher().tune(folder)

    def _wants(self, stage: HybridStage) -> bool:
        return list(HybridStage).index(stage) <= list(HybridStage).index(self._settings.last_stage)

    def _warn(self, names: list[str], fault: str) -> None:
        if names:
            logger.warning("%d %s: %s", len(names), fault, first_few(names, 5))
