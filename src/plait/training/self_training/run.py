"""Self-training with any engine: train, make pseudo-labels, train again, and keep the better."""

import logging
import time
from functools import partial

from pydantic import BaseModel, ValidationError

from plait.corpus.manifest import read_manifest, write_manifest
from plait.errors import FileError
from plait.files import check_outputs, command_scope, read_text, write_text
from plait.scoring.summary import percent
from plait.training.choice import trained_folder
from plait.training.corpus import TrainingCorpus, prepare
from plait.training.engines import EngineRun
from plait.training.finishing import DevSample
from plait.training.language_models import error_product
from plait.training.network_settings import NetworkSettings
from plait.training.report import TrainingReport
from plait.training.self_training.recordings import Recording, UnlabelledSpeech, find_recordings
from plait.training.self_training.rounds import Round, on_fixed_split, starting_from, with_labels
from plait.training.self_training.selection import LabelFilter, PseudoLabel
from plait.training.self_training.teacher import Labelling, Teacher
from plait.training.settings import TrainingSettings
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

SAVE_INTERVAL = 30.0  # seconds of labelling that a kill can cost
# Shares of the whole budget. What one step does not use goes to the next.
_FIRST_ROUND_UNTIL, _LABELLING_UNTIL = 0.3, 0.55
_FOR_CALIBRATION, _LEAST_FOR_A_ROUND = 0.04, 0.1
_MAX_DEV_SECONDS = 600.0
_NEARLY_ALL = 0.99


class _State(BaseModel):
    """The checkpoint. Each round has its own besides."""

    seconds: float = 0.0  # spent outside the rounds
    dev_labels: list[PseudoLabel] = []  # the teacher's, of the first development clips
    dev_seconds: float = 0.0  # that it took to load the teacher and to make them
    labelling: Labelling = Labelling()
    is_labelled: bool = False


def self_train(
    settings: TrainingSettings, run: EngineRun, on_progress: OnProgress, started: float
) -> TrainingReport:
    """Train within a budget that counts from `started`, on the monotonic clock."""
    tables = [read_manifest(path) for path in settings.manifests]
    recordings = find_recordings(settings.unlabelled, settings.seed)
    workspace = Workspace(settings.output, "rounds.json")
    with workspace.claimed(settings, [*tables, [recording.utterance for recording in recordings]]):
        loop = _Loop(settings, run, workspace, on_progress, started)
        loop.check_labels_path()
        # What text fits its audio is for the engine to say, in each round.
        corpus = prepare(settings, tables, workspace, lambda *_: True, on_progress)
        try:
            report = loop.run(corpus, recordings)
        except BaseException:
            if not loop.has_progress:  # so that a corrected command needs no --overwrite
                workspace.checkpoint.unlink(missing_ok=True)
            raise
        workspace.checkpoint.unlink()
    return report


class _Loop:
    def __init__(
        self,
        settings: TrainingSettings,
        run: EngineRun,
        workspace: Workspace,
        on_progress: OnProgress,
        started: float,
    ) -> None:
        self._settings, self._workspace, self._on_progress = settings, workspace, on_progress
        self._first, self._second = (Round(number, workspace, run) for number in (1, 2))
        output = settings.output.resolve()
        self._labels_path = output.with_name(f"{output.name}.labels.tsv")
        self._state, self._counted_until = _State(), started
        try:
            if workspace.checkpoint.exists():
                self._state = _State.model_validate_json(read_text(workspace.checkpoint))
        except ValidationError as error:
            message = "cannot be resumed from; delete it to start afresh"
            raise FileError(f"{workspace.checkpoint}: {message}") from error

    @property
    def has_progress(self) -> bool:
        return bool(self._state.dev_labels) or self._first.has_begun

    def check_labels_path(self) -> None:
        """Once this run has written the labels, they are the user's to correct."""
        if not self._state.is_labelled:
            settings = self._settings
            inputs = [*settings.manifests, *settings.unlabelled, *settings.text]
            with command_scope(apart=True):  # a round's file may come to have the old one's inode
                check_outputs([self._labels_path], inputs, overwrite=settings.overwrite)

    def run(self, corpus: TrainingCorpus, recordings: list[Recording]) -> TrainingReport:
        best = self._best_round(corpus, UnlabelledSpeech(recordings, corpus))
        report = best.report
        assert report
        left_out = corpus.left_out | report.left_out
        report = report.model_copy(update={"minutes": self._spent() / 60, "left_out": left_out})
        best.publish(report, self._settings.output)
        return report

    def _best_round(self, corpus: TrainingCorpus, speech: UnlabelledSpeech) -> Round:
        settings, first, second = self._settings, self._first, self._second
        labelled = on_fixed_split(settings, corpus, self._workspace)
        if not (teacher := settings.teacher or _trained_base(settings)):
            self._train(first, labelled, self._left(_FIRST_ROUND_UNTIL))
        rows = self._label(teacher or str(first.folder), corpus, speech)
        both = with_labels(labelled, rows, self._workspace)
        if settings.teacher:  # which a smaller model is not expected to match
            self._train(second, both, self._left(1))
            return second
        seconds = self._left(1) - 2 * self._state.dev_seconds  # the rest is for comparing
        if teacher:
            self._train(second, both, seconds)
            if self._is_second_worse(teacher, corpus):
                logger.warning("the new model is worse than %s, which it started from", teacher)
            return second
        if not rows and not settings.max_minutes:  # there is neither new data nor unused time
            return first
        self._train(second, starting_from(both, first.folder), seconds)
        if self._is_second_worse(first.name, corpus):
            logger.warning("the second round made the model worse, so the first round's is kept")
            return first
        return second

    def _train(self, round_: Round, settings: TrainingSettings, seconds: float) -> None:
        if round_.report:
            logger.info("%s is finished already", round_.name)
            return
        logger.info("%s of self-training", round_.name)
        self._save()
        least = _LEAST_FOR_A_ROUND * self._settings.budget  # however long the steps before it took
        round_.train(settings, max(seconds, least), self._on_progress)
        self._counted_until = time.monotonic()  # the round's report counts its time

    def _label(
        self, model: str, corpus: TrainingCorpus, speech: UnlabelledSpeech
    ) -> list[Utterance]:
        """Return the rows of the labels to train on, which are also saved for the user."""
        state = self._state
        if not state.is_labelled:
            try:
                self._transcribe(model, corpus, speech)
            finally:
                self._save()
        rows = speech.chosen(state.labelling.labels, self._label_filter(corpus))
        if not state.is_labelled:
            state.is_labelled = True
            self._save()
        elif self._labels_path.exists():
            return rows
        if rows:
            write_manifest(self._labels_path, rows)
            logger.info("Wrote the model-labelled clips to %s", self._labels_path)
        return rows

    def _transcribe(self, model: str, corpus: TrainingCorpus, speech: UnlabelledSpeech) -> None:
        state, begun = self._state, time.monotonic()
        teacher = Teacher(model, self._settings)
        if not state.dev_labels:
            state.dev_labels = teacher.transcribe(
                DevSample.of(corpus, _MAX_DEV_SECONDS).clips,
                partial(self._on_progress, "Calibrating"),
                _FOR_CALIBRATION * self._settings.budget,
            )
            state.dev_seconds = time.monotonic() - begun
        if self._label_filter(corpus).is_useless:
            return
        saved, done = self._save(), 1.0
        for done in teacher.label(speech.recordings, state.labelling, self._left(_LABELLING_UNTIL)):
            self._on_progress("Labelling", min(1, done))
            if time.monotonic() - saved > SAVE_INTERVAL:
                saved = self._save()
        if done < _NEARLY_ALL:
            message = "there was time to label only %.0f%% of the audio; --max-minutes gives more"
            logger.warning(message, 100 * done)

    def _label_filter(self, corpus: TrainingCorpus) -> LabelFilter:
        labels = self._state.dev_labels
        references = [clip.utterance.text for clip in corpus.dev[: len(labels)]]
        return LabelFilter.calibrated(labels, references)

    def _is_second_worse(self, teacher: str, corpus: TrainingCorpus) -> bool:
        """Compare it with its teacher on the same clips, by the measure that tunes a search."""
        before = self._state.dev_labels
        dev = DevSample(corpus, corpus.dev[: len(before)])
        student = Teacher(str(self._second.folder), self._settings)
        after = student.transcribe(dev.clips, partial(self._on_progress, "Comparing the rounds"))
        errors = []
        for name, labels in ((teacher, before), (self._second.name, after)):
            texts = [label.text for label in labels]
            errors.append(error_product(dev.clips, texts, corpus.tokenizer.letters))
            score = dev.score(texts)
            rates = f"MER {percent(score.mer)}, CER {percent(score.cer.value)}"
            logger.info("%s: %s on %d development utterances", name, rates, len(texts))
        return errors[1] > errors[0]

    def _left(self, share: float) -> float:
        """Return the seconds until that share of the budget is spent."""
        return share * self._settings.budget - self._spent()

    def _spent(self) -> float:
        """Return the seconds of all attempts, but for those of a round that is not finished."""
        reports = filter(None, (self._first.report, self._second.report))
        uncounted = time.monotonic() - self._counted_until
        return self._state.seconds + uncounted + sum(60 * report.minutes for report in reports)

    def _save(self) -> float:
        """Save the checkpoint, and return the time."""
        now = time.monotonic()
        self._state.seconds += now - self._counted_until
        self._counted_until = now
        write_text(self._workspace.checkpoint, self._state.model_dump_json())
        return now


def _trained_base(settings: TrainingSettings) -> str | None:
    """Return the base model if plait trained it, as it then knows the speech and can label it."""
    base = settings.base if isinstance(settings, NetworkSettings) else None
    return base if trained_folder(base) else None
