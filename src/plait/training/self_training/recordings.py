"""The unlabelled recordings: finding them, and making a manifest's rows of their labels."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from plait.batch.inputs import Inputs
from plait.corpus.audio_loader import duration
from plait.corpus.manifest import report_problems
from plait.corpus.utterance import MODEL_LABELLED
from plait.errors import AudioError, FileError, UsageError
from plait.files import is_stream
from plait.pipeline.utterances import as_utterances
from plait.scoring.summary import percent
from plait.training.clips import MAX_SECONDS
from plait.training.corpus import TrainingCorpus, first_few
from plait.training.coverage import AudioCoverage
from plait.training.self_training.selection import HeldOutTexts, LabelFilter, PseudoLabel
from plait.types.transcript import Transcript
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

_MIN_SECONDS = 1.0  # of a segment; the edges of a shorter one are too much of it
_TOUCHING = 0.25  # seconds that the margins of neighbouring clips may share


@dataclass(frozen=True)
class Recording:
    """A file, or a stretch of one, with no text."""

    utterance: Utterance
    seconds: float

    @property
    def is_long(self) -> bool:
        return self.seconds > MAX_SECONDS

    def labels(self, transcript: Transcript) -> Iterator[PseudoLabel]:
        """Give one for a clip, or one for each segment of a long recording."""
        if not self.is_long:
            if not transcript.partial:
                yield PseudoLabel.of_whole(transcript, transcript.duration)
            return
        stretches = as_utterances(replace(transcript, audio=self.utterance.path))
        for segment, stretch in zip(transcript.segments, stretches, strict=True):
            assert stretch.end
            if _MIN_SECONDS <= stretch.end - stretch.start <= MAX_SECONDS:
                yield PseudoLabel.of(segment, stretch.start, stretch.end, transcript.notices)

    def row(self, label: PseudoLabel, number: int) -> Utterance:
        """Make a manifest's row of the label with that number, from 1."""
        whole, extra = self.utterance, (*MODEL_LABELLED, ("confidence", f"{label.confidence:.3f}"))
        row = replace(whole, text=label.text, extra=extra)
        if not self.is_long:
            return row
        start, end = whole.start + label.start, whole.start + label.end
        return replace(row, id=f"{whole.id}-{number:04}", start=start, end=end, source=whole.id)


class UnlabelledSpeech:
    """The recordings, less all that the corpus has, and above all its development set."""

    def __init__(self, recordings: Sequence[Recording], corpus: TrainingCorpus) -> None:
        self._languages = corpus.languages
        self._transcribed = AudioCoverage([*corpus.training, *corpus.dev])
        self._held_out = HeldOutTexts([clip.utterance.text for clip in corpus.dev])
        # The rest of a long recording is still of use.
        self.recordings = [
            recording
            for recording in recordings
            if recording.is_long or self._is_new(recording.utterance, recording.seconds)
        ]
        if not self.recordings:
            raise UsageError("all of the --unlabelled audio has transcripts in the manifests")
        if count := len(recordings) - len(self.recordings):
            logger.info("Of the unlabelled clips, %d have transcripts, and get no labels", count)

    def chosen(self, labels: Sequence[list[PseudoLabel]], limits: LabelFilter) -> list[Utterance]:
        """Choose among the labels of the first recordings, and say how many are kept."""
        if limits.is_useless:
            message = "no labels are used: even the confident ones have a development CER of %s"
            logger.warning(message, percent(limits.cer))
            return []
        candidates = [
            (replace(recording.row(label, number), languages=self._languages), label)
            for recording, its_labels in zip(self.recordings, labels, strict=False)
            for number, label in enumerate(its_labels, 1)
        ]
        kept = [
            (row, label)
            for row, label in candidates
            if limits.accepts(label)
            and self._is_new(row, label.seconds)
            and label.text not in self._held_out
        ]
        logger.log(
            logging.INFO if kept else logging.WARNING,
            "Keeping %d of %d model-labelled clips (%.1f minutes), with a confidence of %.2f or "
            "more; development clips that are as confident have a CER of %s",
            len(kept),
            len(candidates),
            sum(label.seconds for _, label in kept) / 60,
            limits.threshold,
            percent(limits.cer),
        )
        return sorted((row for row, _ in kept), key=lambda row: row.id)

    def _is_new(self, utterance: Utterance, seconds: float) -> bool:
        return self._transcribed.seconds(utterance, seconds) <= min(_TOUCHING, seconds / 2)


def find_recordings(paths: Sequence[Path], seed: int) -> list[Recording]:
    """List what can be read, with its files shuffled, as time may be too short for them all."""
    if pipe := next(filter(is_stream, paths), None):
        raise FileError(f"{pipe}: is a pipe, and unlabelled audio is read more than once")
    inputs = Inputs.find(paths)
    report_problems(paths[0], inputs.problems)
    recordings, faults = [], []
    for utterance in inputs.recordings:
        try:
            recordings.append(_measured(utterance))
        except AudioError as error:
            if utterance.path in paths:
                raise
            faults.append(str(error))
    if not recordings:
        raise FileError(f"{', '.join(map(str, paths))}: no audio can be read ({faults[0]})")
    if faults:
        logger.warning("left out %d that cannot be read: %s", len(faults), first_few(faults, 3))
    files = list(dict.fromkeys(recording.utterance.path for recording in recordings))
    random.Random(seed).shuffle(files)
    places = {path: place for place, path in enumerate(files)}
    return sorted(recordings, key=lambda recording: places[recording.utterance.path])


def _measured(utterance: Utterance) -> Recording:
    if not (utterance.path and utterance.path.is_file()):
        raise AudioError(f"{utterance.path}: No such file")
    if not (seconds := duration(utterance)):
        raise AudioError(f"{utterance.path}: holds no sound")
    return Recording(utterance, seconds)
