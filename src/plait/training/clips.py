"""Decode every utterance once, cut the long ones, and set aside those that cannot be trained on."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, TypeAdapter

from plait.audio import SAMPLE_RATE, Samples
from plait.corpus.audio_loader import AudioLoader, duration
from plait.corpus.utterance import is_model_labelled
from plait.errors import AudioError
from plait.files import read_text, replacing, write_bytes
from plait.text.tokens import Tokenizer
from plait.training.cutting import cut_recordings, read_pieces
from plait.training.settings import TrainingSettings
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress
from plait.types.utterance import Utterance

MAX_SECONDS = 26  # slowed down and padded, that still fits Whisper's window

_FULL_SCALE = 32767

# An engine's test of whether it can learn a transcript from audio of that many samples.
TextFits = Callable[[str, Tokenizer, int], bool]


class ClipFault(StrEnum):
    UNREADABLE = "audio that cannot be read"
    EMPTY = "an empty transcript"
    TOO_MUCH_TEXT = "more text than its audio can hold"
    TOO_LONG = f"over {MAX_SECONDS} seconds of audio (`plait align` can cut it)"
    UNALIGNED = f"over {MAX_SECONDS} seconds of audio that could not be aligned with its text"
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
        return any(map(is_model_labelled, self.utterance.extra))


_RECORDS = TypeAdapter(list[_ClipRecord])
_Decoded = tuple[Clip, _ClipRecord]  # the clip has no samples if the record has a fault


class ClipLoader:
    """Load the usable clips. `left_out` lists the others' ids, for each manifest and fault."""

    def __init__(
        self,
        settings: TrainingSettings,
        workspace: Workspace,
        text_fits: TextFits,
        on_progress: OnProgress,
    ) -> None:
        self._settings, self._workspace = settings, workspace
        self._text_fits, self._on_progress = text_fits, on_progress
        self.left_out: dict[tuple[Path, ClipFault], list[str]] = defaultdict(list)

    def load(self, corpora: Sequence[tuple[Path, Sequence[Utterance]]]) -> list[list[Clip]]:
        """Return each manifest's clips, with a long recording's pieces in its place."""
        everything = [utterance for _, utterances in corpora for utterance in utterances]
        decoded = iter(self._cut(_decoded(everything, self._workspace.index, self._on_progress)))
        return [
            list(self._usable(path, chain(*islice(decoded, len(rows))))) for path, rows in corpora
        ]

    def without(
        self, clips: list[Clip], unwanted: Container[Clip], path: Path, fault: ClipFault
    ) -> list[Clip]:
        """Drop some of a manifest's clips, and list them under that fault."""
        for clip in clips:
            if clip in unwanted:
                self.left_out[path, fault].append(clip.utterance.id)
        return [clip for clip in clips if clip not in unwanted]

    def _cut(self, rows: Sequence[_Decoded]) -> list[list[_Decoded]]:
        """Give the pieces of each row. A short one is its only piece."""
        folder, tokens = self._workspace.pieces, self._settings.tokenizer.tokens
        index, results = folder / self._workspace.index.name, [[row] for row in rows]
        manifests = {
            number: folder / f"{number}.tsv"
            for number, (clip, record) in enumerate(rows)
            if record.fault == ClipFault.TOO_LONG and tokens(clip.utterance.text)
        }
        if not manifests:
            return results
        if not index.exists():
            recordings = {path: rows[number][0].utterance for number, path in manifests.items()}
            cut_recordings(recordings, self._settings, self._on_progress)
        pieces = {number: read_pieces(path) for number, path in manifests.items()}
        decoded = iter(_decoded(list(chain(*pieces.values())), index, self._on_progress))
        for number, utterances in pieces.items():
            uncut = rows[number][0], _ClipRecord(fault=ClipFault.UNALIGNED)
            results[number] = list(islice(decoded, len(utterances))) or [uncut]
        return results

    def _usable(self, path: Path, rows: Iterable[_Decoded]) -> Iterator[Clip]:
        for clip, record in rows:
            utterance, tokenizer, fault = clip.utterance, self._settings.tokenizer, record.fault
            if fault != ClipFault.UNREADABLE and not tokenizer.tokens(utterance.text):
                fault = ClipFault.EMPTY
            if not fault and not self._text_fits(utterance.text, tokenizer, record.length):
                fault = ClipFault.TOO_MUCH_TEXT
            if fault:
                cause = f" ({_without_folder(record.cause, utterance)})" if record.cause else ""
                self.left_out[path, fault].append(utterance.id + cause)
            else:
                yield clip


def _without_folder(message: str, utterance: Utterance) -> str:
    """The report goes with the model to people who have no business knowing where a file is."""
    return message.replace(str(path), path.name) if (path := utterance.path) else message


def _decoded(
    utterances: Sequence[Utterance], index: Path, on_progress: OnProgress
) -> list[_Decoded]:
    """Decode them into a file beside `index`, unless an earlier attempt has."""
    path = index.with_suffix(".s16")
    if not index.exists():
        write_bytes(index, _RECORDS.dump_json(_decode_all(utterances, path, on_progress)))
    audio = np.memmap(path, np.int16, "r")
    return [
        (Clip(utterance, audio[record.offset :][: record.length], record.digest), record)
        for utterance, record in zip(
            utterances, _RECORDS.validate_json(read_text(index)), strict=True
        )
    ]


def _decode_all(
    utterances: Sequence[Utterance], path: Path, on_progress: OnProgress
) -> list[_ClipRecord]:
    loader, records = AudioLoader(), [_ClipRecord()] * len(utterances)
    order = sorted(range(len(utterances)), key=lambda index: str(utterances[index].path))
    with replacing(path) as file:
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
    return records


def _samples(utterance: Utterance, loader: AudioLoader) -> Samples | None:
    """Decode an utterance, or return None if it is too long, which its header mostly tells."""
    if not utterance.path:
        raise AudioError("it has no path")
    if not utterance.end and (duration(utterance) or 0) > 2 * MAX_SECONDS:
        return None
    samples = loader.samples(utterance)
    return samples if len(samples) <= MAX_SECONDS * SAMPLE_RATE else None
