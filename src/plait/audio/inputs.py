"""Open audio in any of the forms in which Python programs hold it."""

import io
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike, fsdecode
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np
from numpy.typing import ArrayLike

from plait.audio import SAMPLE_RATE
from plait.audio.arrays import AudioArray
from plait.audio.decode import Audio, AudioFile
from plait.errors import AudioError, FileError, SettingError
from plait.files import temporary_copy

_ROW_KEYS = ("audio", "array", "bytes", "path")  # of those that a row has, the first is used


class AudioDecoder(Protocol):
    """TorchCodec's decoder, which is what an audio cell holds from `datasets` 4 on."""

    def get_all_samples(self) -> Any: ...


AudioInput = str | PathLike[str] | bytes | BinaryIO | Mapping[str, Any] | AudioDecoder | ArrayLike


def open_audio(
    audio: AudioInput, *, sample_rate: int | None = None, track: int | None = None
) -> Audio:
    """Open a path, an encoded file's bytes, a binary file object, a dataset row, or samples.

    `sample_rate` is for samples that do not carry their own, and is 16000 unless given.
    """
    if isinstance(audio, str | PathLike):
        return AudioFile.open(Path(fsdecode(audio)), track=track)
    if isinstance(audio, bytes | bytearray) or (
        isinstance(audio, memoryview) and audio.format == "B"
    ):
        return _open_content(io.BytesIO(audio), Path("<bytes>"), track)
    if hasattr(audio, "read"):
        name = getattr(audio, "name", None)
        name = Path(name if name and isinstance(name, str) else "<file object>")
        return _open_content(_copy(audio, name), name, track)
    if hasattr(audio, "get_all_samples"):
        decoded = audio.get_all_samples()
        return _open_samples(decoded.data, decoded.sample_rate)
    if hasattr(audio, "keys"):  # a mapping, or a row of a pandas table
        row: Any = audio
        for key in _ROW_KEYS:
            if (cell := row.get(key)) is not None:
                rate = row.get("sampling_rate", sample_rate)
                return open_audio(cell, sample_rate=rate, track=track)
    return _open_samples(audio, SAMPLE_RATE if sample_rate is None else sample_rate)


def _open_content(content: BinaryIO, name: Path, track: int | None) -> AudioFile:
    return replace(AudioFile.open(name, content, track), is_on_disk=False)


def _copy(file: Any, name: Path) -> BinaryIO:
    """Copy a file object from its start, as audio is read twice and the caller may close it."""
    try:
        if isinstance(file.read(0), str):
            raise SettingError(f"{name}: is open as text; open it with the mode 'rb'")
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        return temporary_copy(file, name)
    except (OSError, ValueError) as error:
        raise AudioError(f"{name}: cannot be read ({error})") from error
    except FileError as error:
        raise AudioError(str(error)) from error


def _open_samples(samples: Any, rate: Any) -> AudioArray:
    if np.ndim(rate) or isinstance(rate, str):
        raise SettingError(f"the sample rate must be a number, not {rate!r:.80}")
    if isinstance(samples, np.ndarray):
        return AudioArray.wrap(samples, rate)
    if hasattr(samples, "detach"):  # NumPy refuses a tensor with gradients, on a GPU, or bfloat16
        samples = (samples.float() if samples.is_floating_point() else samples).detach().cpu()
    try:
        array = np.asarray(samples)
    except (TypeError, ValueError) as error:
        raise _wrong_type(samples) from error
    if not array.ndim or array.dtype.kind in "OSU":
        raise _wrong_type(samples)
    return AudioArray.wrap(array, rate)


def _wrong_type(audio: object) -> SettingError:
    return SettingError(
        "audio must be a path, the bytes of an audio file, a binary file object, an array of "
        "samples, or a dataset row with `audio`, `array`, `bytes` or `path`; "
        f"this {type(audio).__name__} is none of those"
    )
