"""Decode any audio or video file to a stream of 16 kHz blocks, on the file's own timeline."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from plait.audio import SAMPLE_RATE, Samples
from plait.errors import AudioError, DamagedAudioError

_EXTENSIONS = """wav flac mp3 ogg opus m4a aac aif aiff sph wma webm mp4 mov mkv
    3gp 3gpp ac3 aifc amr ape asf au avi awb caf flv m2ts m4b m4v mka mp2 mpeg mpg mts mxf oga ogv
    spx ts vob w64 weba wmv wv"""
AUDIO_SUFFIXES = tuple(f".{extension}" for extension in _EXTENSIONS.split())

_BLOCK = SAMPLE_RATE
_MIN_GAP = 0.1  # seconds; smaller jumps in timestamps are rounding
_MAX_GAP = 3600.0  # seconds; a larger jump is a clock that was reset, not missing sound
_GAPLESS_FORMATS = ("flac", "ogg")  # their readers pass over damage without a word
_TAGS = (b"ID3", b"TAG")  # found in mid-stream where MP3 files were joined


@dataclass(frozen=True)
class AudioFile:
    """A file's first audio stream. `duration` is what the header claims, if anything."""

    path: Path
    channels: int
    duration: float | None
    content: BinaryIO | None = None  # an open file to read, for which `path` is only a name

    @classmethod
    def open(cls, path: Path, content: BinaryIO | None = None) -> "AudioFile":
        with _container(path, content) as (container, _):
            duration = container.duration / av.time_base if container.duration else None
            return cls(path, container.streams.audio[0].channels, duration, content)

    def blocks(self) -> Iterator[Samples]:
        """Yield [channels, samples]. Damage is raised last, after all that could be read."""
        with _container(self.path, self.content) as (container, file):
            reader = _Reader(container, self.channels)
            pending: list[Samples] = []
            size = 0
            for piece in reader.pieces():
                pending.append(piece)
                size += piece.shape[1]
                if size >= _BLOCK:
                    yield np.concatenate(pending, axis=1)
                    pending, size = [], 0
            if pending:
                yield np.concatenate(pending, axis=1)
            cut_short = _is_cut_short(file, container, reader.position)

        end = reader.position
        if not end:
            raise AudioError(f"{self.path}: holds no sound that can be decoded")
        if reader.stopped or cut_short:
            raise DamagedAudioError(self.path, f"damaged or cut short; stopped at {end:.1f} s")
        # Tags and padding at either end are often taken for a bad packet.
        if faults := [time for time in reader.faults if 0 < time < end - _MIN_GAP]:
            raise DamagedAudioError(
                self.path, f"damaged at {faults[0]:.1f} s; went on, and stopped at {end:.1f} s"
            )


@dataclass(frozen=True)
class AudioArray:
    """Samples in memory, as [channels, samples] at `rate`."""

    samples: Samples
    rate: int

    @classmethod
    def wrap(cls, array: np.ndarray, rate: int) -> "AudioArray":
        """Take floats or signed integers, mono or with channels on the shorter axis."""
        if array.ndim not in (1, 2) or array.dtype.kind not in "fi" or rate <= 0:
            raise AudioError(
                "audio must be a float or signed integer array of one or two dimensions with a "
                f"positive sample rate, not {array.dtype} {array.shape} at {rate} Hz"
            )
        if not np.isfinite(array).all():
            raise AudioError("the audio array holds NaN or infinity")
        samples = np.atleast_2d(array).astype(np.float32, copy=False)
        if array.dtype.kind == "i":
            samples = samples / np.float32(np.iinfo(array.dtype).max + 1)
        return cls(samples.T if samples.shape[0] > samples.shape[1] > 0 else samples, rate)

    @property
    def channels(self) -> int:
        return len(self.samples)

    @property
    def duration(self) -> float:
        return float(self.samples.shape[1] / self.rate)

    def blocks(self) -> Iterator[Samples]:
        for resampled in zip(*map(self._resample, self.samples), strict=True):
            yield np.concatenate(resampled)

    def _resample(self, channel: Samples) -> Iterator[Samples]:
        def frames() -> Iterator[av.AudioFrame]:
            for start in range(0, len(channel), self.rate):
                second = np.ascontiguousarray(channel[None, start : start + self.rate])
                frame = av.AudioFrame.from_ndarray(second, format="fltp", layout="mono")
                frame.sample_rate = self.rate
                yield frame

        return _resample(frames())


Audio = AudioFile | AudioArray


class NativeLength(NamedTuple):
    rate: int
    samples: int
    channels: int

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


def native_length(path: Path) -> NativeLength:
    """Counted at the file's own rate, as other tools will read it."""
    with _container(path, None) as (container, _):
        stream = container.streams.audio[0]
        samples = sum(frame.samples for frame in container.decode(stream))
        return NativeLength(stream.sample_rate, samples, stream.channels)


class _Reader:
    """Decodes past bad packets, and fills gaps in the timestamps with silence."""

    def __init__(self, container: InputContainer, channels: int) -> None:
        self._container = container
        self._channels = channels
        self._origin = (container.start_time or 0) / av.time_base
        self.position = 0.0
        self.faults: list[float] = []
        self.stopped = False

    def pieces(self) -> Iterator[Samples]:
        # Joined files and broadcasts change rate or layout part-way; a resampler cannot.
        runs = groupby(self._frames(), lambda f: (f.sample_rate, f.layout.name, f.format.name))
        for _, frames in runs:
            for piece in _resample(frames):
                if len(piece) != self._channels:
                    piece = np.tile(piece.mean(axis=0), (self._channels, 1))
                yield np.nan_to_num(piece, posinf=0, neginf=0)

    def _frames(self) -> Iterator[av.AudioFrame]:
        for frame in self._decoded():
            gap = 0.0 if frame.time is None else frame.time - self._origin - self.position
            if gap > _MAX_GAP:
                self._origin += gap
            elif gap > _MIN_GAP:
                if self._container.format.name in _GAPLESS_FORMATS:
                    self.faults.append(self.position)
                yield from _silence(gap, frame)
                self.position += gap
            self.position += frame.samples / frame.sample_rate
            frame.pts = None
            yield frame

    def _decoded(self) -> Iterator[av.AudioFrame]:
        stream = self._container.streams.audio[0]
        try:
            for packet in self._container.demux(stream):
                try:
                    yield from stream.decode(packet)
                except av.FFmpegError:
                    if not bytes(packet).startswith(_TAGS):
                        self.faults.append(self.position)
        except av.FFmpegError:
            self.stopped = True


def _silence(seconds: float, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
    rate = like.sample_rate
    samples = round(seconds * rate)
    for start in range(0, samples, rate):
        frame = av.AudioFrame("s16", like.layout.name, min(rate, samples - start))
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        frame.sample_rate = rate
        yield frame


def _resample(frames: Iterator[av.AudioFrame]) -> Iterator[Samples]:
    # Packed, not planar: PyAV cannot hand over more than seven planes safely.
    resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE)
    for frame in chain(frames, [None]):  # None flushes
        for output in resampler.resample(frame):
            yield np.asarray(output.to_ndarray(), np.float32).reshape(output.samples, -1).T


@contextmanager
def _container(path: Path, content: BinaryIO | None) -> Iterator[tuple[InputContainer, BinaryIO]]:
    try:
        # Opened here, with no protocol allowed, so that neither a name nor a playlist inside
        # the file can make FFmpeg fetch anything.
        with nullcontext(content) if content else path.open("rb") as file:
            if file.seekable():
                if not file.seek(0, os.SEEK_END):
                    raise AudioError(f"{path}: the file is empty")
                file.seek(0)
            options = {"protocol_whitelist": "none"}
            with av.open(file, "r", container_options=options, metadata_errors="ignore") as found:
                if not found.streams.audio:
                    raise AudioError(f"{path}: has no audio track")
                if not found.streams.audio[0].codec_context or not found.streams.audio[0].channels:
                    raise AudioError(f"{path}: holds no sound that can be decoded")
                yield found, file
    except av.FFmpegError as error:
        raise AudioError(f"{path}: cannot be read as audio or video ({error.strerror})") from error
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error


def _is_cut_short(file: BinaryIO, container: InputContainer, decoded: float) -> bool:
    """Compare with the length in the header, for formats that record it and do not estimate."""
    stream = container.streams.audio[0]
    kind = container.format.name.partition(",")[0]
    if kind == "wav" and file.seekable():
        file.seek(4)
        promised = int.from_bytes(file.read(4), "little")
        # Recorders that cannot seek back write a huge placeholder for the length.
        return file.seek(0, os.SEEK_END) + 1024 < promised < 0x7F00_0000
    # An MP3 has a start time only when it has the header that also counts its frames.
    if kind in ("flac", "mov") or (kind == "mp3" and stream.start_time):
        return float((stream.duration or 0) * (stream.time_base or 0)) > decoded + 0.5
    if kind == "matroska" and len(container.streams) == 1:
        return (container.duration or 0) / av.time_base > decoded + 0.5
    return False
