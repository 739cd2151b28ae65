"""Decode every utterance once, and set aside those that cannot be trained on."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, TypeAdapter

from plait.audio import SAMPLE_RATE, Samples
from plait.corpus.audio_loader import AudioLoader, duration
from plait.errors import AudioError
from plait.files import read_text, replacing, write_bytes
from plait.text.tokens import Tokenizer
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance, folded

MAX_SECONDS = 26  # slowed down and padded, that still fits Whisper's window
MODEL_LABELLED = ("labels", "model-labelled")  # the column and the cell of a model's transcript
_FULL_SCALE = 32767

# An engine's test of whether it can learn a transcript from audio of that many samples.
TextFits = Callable[[str, Tokenizer, int], bool]


class ClipFault(StrEnum):
    UNREADABLE = "audio that cannot be read"
    EMPTY = "an empty transcript"
    TOO_MUCH_TEXT = "more text than its audio can hold"
    TOO_LONG = f"over {MAX_SECONDS} seconds of audio (`plait align` can cut it)"
    IN_DEV = "audio that is also in the development set"
    SUPERSEDED = "audio that has a later or corrected transcript"


class _ClipRecord(BaseModel):
    offset: int = 0  # samples
    length: int = 0
    digest: str = ""
    fault: ClipFault | None = None
    cause: str = ""


@dataclass(frozen=True, eq=False)
class Clip:
    utterance: Utterance
    pcm: NDArray[np.int16] = field(repr=False)  # on disk until it is read
    digest: str

    @property
    def seconds(self) -> float:
        return len(self.pcm) / SAMPLE_RATE

    @property
    def samples(self) -> Samples:
        return np.asarray(self.pcm / _FULL_SCALE, np.float32)

    @property
    def is_model_labelled(self) -> bool:
        cells = ((folded(heading), folded(cell)) for heading, cell in self.utterance.extra)
        return any(cell in (MODEL_LABELLED, ("labels", "model-labeled")) for cell in cells)


class ClipLoader:
    """Load the usable clips. `left_out` lists the others' ids, for each manifest and fault."""

    def __init__(self, tokenizer: Tokenizer, text_fits: TextFits) -> None:
        self._tokenizer, self._text_fits = tokenizer, text_fits
        self.left_out: dict[tuple[Path, ClipFault], list[str]] = defaultdict(list)

    def load(
        self,
        corpora: Sequence[tuple[Path, Sequence[Utterance]]],
        workspace: Workspace,
        on_progress: OnProgress,
    ) -> list[list[Clip]]:
        everything = [utterance for _, utterances in corpora for utterance in utterances]
        if not workspace.index.exists():
            _decode_all(everything, workspace, on_progress)
        records = iter(TypeAdapter(list[_ClipRecord]).validate_json(read_text(workspace.index)))
        audio = np.memmap(workspace.audio, np.int16, "r")
        return [list(self._usable(path, rows, records, audio)) for path, rows in corpora]

    def without(
        self, clips: list[Clip], unwanted: Container[Clip], path: Path, fault: ClipFault
    ) -> list[Clip]:
        """Drop some of a manifest's clips, and list them under that fault."""
        for clip in clips:
            if clip in unwanted:
                self.left_out[path, fault].append(clip.utterance.id)
        return [clip for clip in clips if clip not in unwanted]

    def _usable(
        self,
        path: Path,
        utterances: Sequence[Utterance],
        records: Iterator[_ClipRecord],
        audio: np.memmap,
    ) -> Iterator[Clip]:
        for utterance, record in zip(utterances, records, strict=False):
            has_words = self._tokenizer.tokens(utterance.text)
            fault = record.fault or (None if has_words else ClipFault.EMPTY)
            if not fault and not self._text_fits(utterance.text, self._tokenizer, record.length):
                fault = ClipFault.TOO_MUCH_TEXT
            if fault:
                cause = f" ({_without_folder(record.cause, utterance)})" if record.cause else ""
                self.left_out[path, fault].append(utterance.id + cause)
            else:
                yield Clip(utterance, audio[record.offset :][: record.length], record.digest)


def _without_folder(message: str, utterance: Utterance) -> str:
    """The report goes with the model to people who have no business knowing where a file is."""
    return message.replace(str(path), path.name) if (path := utterance.path) else message


def _decode_all(
    utterances: Sequence[Utterance], workspace: Workspace, on_progress: OnProgress
) -> None:
    loader, records = AudioLoader(), [_ClipRecord()] * len(utterances)
    order = sorted(range(len(utterances)), key=lambda index: str(utterances[index].path))
    with replacing(workspace.audio) as file:
        file.write(bytes(2))  # an empty file cannot be mapped
        for count, index in enumerate(order):
            on_progress("Reading", count / len(order))
            try:
                samples = _samples(utterances[index], loader)
            except AudioError as error:
                records[index] = _ClipRecord(fault=ClipFault.UNREADABLE, cause=str(error))
                continue
            if samples is None:
                records[index] = _ClipRecord(fault=ClipFault.TOO_LONG)
                continue
            pcm = (samples * (_FULL_SCALE / np.abs(samples).max(initial=1e-6))).astype(np.int16)
            digest = hashlib.sha256(pcm.tobytes()).hexdigest()[:24]
            records[index] = _ClipRecord(offset=file.tell() // 2, length=len(pcm), digest=digest)
            file.write(pcm.tobytes())
    write_bytes(workspace.index, TypeAdapter(list[_ClipRecord]).dump_json(records))


def _samples(utterance: Utterance, loader: AudioLoader) -> Samples | None:
    """Decode an utterance, or return None if it is too long, which its header mostly tells."""
    if not utterance.path:
        raise AudioError("it has no path")
    if not utterance.end and (duration(utterance) or 0) > 2 * MAX_SECONDS:
        return None
    samples = loader.samples(utterance)
    return samples if len(samples) <= MAX_SECONDS * SAMPLE_RATE else None
