"""Decode any audio or video file to a stream of 16 kHz blocks, on the file's own timeline."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import KW_ONLY, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from plait.audio import RATES, SAMPLE_RATE, Samples, containers
from plait.audio.arrays import AudioArray as AudioArray
from plait.audio.arrays import resample
from plait.errors import AudioError, DamagedAudioError, FileError
from plait.files import is_stream, opening, spooled, temporary_copy

_EXTENSIONS = """wav flac mp3 ogg opus m4a aac aif aiff sph wma webm mp4 mov mkv
    3gp 3gpp ac3 aifc amr ape asf au avi awb caf flv m2ts m4b m4v mka mp2 mpeg mpg mts mxf oga ogv
    spx ts vob w64 weba wmv wv"""
AUDIO_SUFFIXES = tuple(f".{extension}" for extension in _EXTENSIONS.split())

MAX_HOURS = 48

_BLOCK = SAMPLE_RATE
_MIN_GAP = 0.1  # seconds; smaller jumps in timestamps are rounding
_MAX_UNDECLARED_GAP = 3600.0  # seconds
_GAPLESS_FORMATS = ("flac", "ogg")  # their readers pass over damage without a word
# Their headers give the duration of the sound. For most others FFmpeg estimates it.
_TIMED_FORMATS = ("aiff", "ape", "au", "flac", "mov", "mxf", "nistsphere", "tta", "wv")
_DISCONTINUOUS = av.format.Flags.ts_discont.value
_TAGS = (b"ID3", b"TAG")  # found in mid-stream where MP3 files were joined
# PyAV 19, which needs Python 3.12, dropped this argument. Without it, earlier versions refuse a
# file whose tags are not UTF-8.
_LENIENT: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


@dataclass(frozen=True)
class AudioFile:
    """One audio track of a file or a pipe. `duration` is what the header claims, if anything."""

    path: Path
    channels: int
    duration: float | None
    content: BinaryIO | None = None  # an open file to read, for which `path` is only a name
    _: KW_ONLY
    track: int | None = None  # from 1; None is the file's default
    tracks: int = 1
    is_on_disk: bool = True  # false for bytes and file objects

    @classmethod
    def open(
        cls, path: Path, content: BinaryIO | None = None, track: int | None = None
    ) -> "AudioFile":
        with _naming(path):
            content = content or (spooled(path) if is_stream(path) else None)
            content = _with_true_length(path, content) or content
        with _opened(path, content, track) as (container, stream, _):
            duration = container.duration / av.time_base if container.duration else None
            if _has_steady_clock(container):
                _check_length(path, duration or 0)
            streams = container.streams.audio
            channels, track = stream.codec_context.channels, streams.index(stream) + 1
            return cls(path, channels, duration, content, track=track, tracks=len(streams))

    @property
    def file(self) -> Path | None:
        """The file that a transcript can link to. Bytes, file objects and pipes have none."""
        return self.path if self.is_on_disk and not is_stream(self.path) else None

    @property
    def track_notice(self) -> str | None:
        """What to tell the user where the file has other tracks."""
        if self.tracks == 1:
            return None
        return f"read audio track {self.track} of {self.tracks}; the track option chooses another"

    def blocks(self) -> Iterator[Samples]:
        """Yield [channels, samples]. Damage is raised last, after all that could be read."""
        with _opened(self.path, self.content, self.track) as (container, stream, file):
            decoder = _TimelineDecoder(container, stream, self.channels)
            pending: list[Samples] = []
            size = 0
            for piece in decoder.pieces():
                pending.append(piece)
                size += piece.shape[1]
                if size >= _BLOCK:
                    _check_length(self.path, decoder.position)
                    offset = file.tell()
                    yield np.concatenate(pending, axis=1)
                    file.seek(offset)  # another reader of the same content may have moved it
                    pending, size = [], 0
            if pending:
                yield np.concatenate(pending, axis=1)
            lacks_time = _promised_seconds(container, stream) > decoder.position + 0.5
            cut_short = lacks_time or containers.is_cut_short(file)

        end = decoder.position
        if not end:
            raise AudioError(f"{self.path}: holds no sound that can be decoded")
        if decoder.stopped or cut_short:
            raise DamagedAudioError(self.path, f"damaged or cut short; stopped at {end:.1f} s")
        # Tags and padding at either end are often taken for a bad packet.
        if faults := [time for time in decoder.faults if 0 < time < end - _MIN_GAP]:
            raise DamagedAudioError(
                self.path, f"damaged at {faults[0]:.1f} s; went on, and stopped at {end:.1f} s"
            )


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
    with _opened(path, None, None) as (container, stream, _):
        samples = sum(frame.samples for frame in container.decode(stream))
        codec = stream.codec_context
        return NativeLength(codec.sample_rate, samples, codec.channels)


class _TimelineDecoder:
    """Decodes past bad packets, and fills gaps in the timestamps with silence."""

    def __init__(self, container: InputContainer, stream: av.AudioStream, channels: int) -> None:
        self._container = container
        self._stream = stream
        self._channels = channels
        self._origin = (container.start_time or 0) / av.time_base
        # A longer jump is a clock that was reset, unless the header's duration has room for it.
        declared = (container.duration or 0) / av.time_base if _has_steady_clock(container) else 0
        self._max_gap = max(declared, _MAX_UNDECLARED_GAP)
        self.position = 0.0
        self.faults: list[float] = []
        self.stopped = False

    def pieces(self) -> Iterator[Samples]:
        # Joined files and broadcasts change rate or layout part-way; a resampler cannot.
        runs = groupby(self._frames(), lambda f: (f.sample_rate, f.layout.name, f.format.name))
        for _, frames in runs:
            for piece in resample(frames):
                if len(piece) != self._channels:
                    piece = np.tile(piece.mean(axis=0), (self._channels, 1))
                yield np.nan_to_num(piece, posinf=0, neginf=0)

    def _frames(self) -> Iterator[av.AudioFrame]:
        for frame in self._decoded():
            gap = 0.0 if frame.time is None else frame.time - self._origin - self.position
            if gap > self._max_gap:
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
        try:
            for packet in self._container.demux(self._stream):
                try:
                    yield from self._stream.decode(packet)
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


@contextmanager
def _opened(
    path: Path, content: BinaryIO | None, track: int | None
) -> Iterator[tuple[InputContainer, av.AudioStream, BinaryIO]]:
    # Opened here, with no protocol allowed, so that neither a name nor a playlist inside the
    # file can make FFmpeg fetch anything. The file must be one of Python's own, written in C:
    # PyAV would lose a Ctrl-C that came while it was calling Python code.
    with _naming(path), nullcontext(content) if content else opening(path) as file:
        if not file.seek(0, os.SEEK_END):
            raise AudioError(f"{path}: the file is empty")
        file.seek(0)
        options = {"protocol_whitelist": "none"}
        if file.read(12).endswith(b"WAVE"):  # else opening takes 15 times as long, in search of DTS
            options["max_probe_packets"] = "1"
        file.seek(0)
        with av.open(file, "r", container_options=options, **_LENIENT) as container:
            yield container, _audio_stream(path, container, track), file


def _with_true_length(path: Path, content: BinaryIO | None) -> BinaryIO | None:
    """A corrected copy, if the header understates the length of the sound."""
    with nullcontext(content) if content else opening(path) as file:
        if not (patch := containers.length_patch(file)):
            return None
        file.seek(0)
        copy = temporary_copy(file, path)
    copy.seek(patch.offset)
    copy.write(patch.content)
    return copy


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise AudioError(f"{path}: cannot be read as audio or video ({error.strerror})") from error
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}") from error
    except FileError as error:
        raise AudioError(str(error)) from error


def _audio_stream(path: Path, container: InputContainer, track: int | None) -> av.AudioStream:
    """Unless a track is named, the one that a player would choose."""
    if not (streams := container.streams.audio):
        raise AudioError(f"{path}: has no audio track")
    if track is not None and not 1 <= track <= len(streams):
        raise AudioError(f"{path}: has no audio track {track}; it has {len(streams)}")
    candidates = [streams[track - 1]] if track else streams
    if not (usable := [s for s in candidates if s.codec_context and s.codec_context.channels]):
        raise AudioError(f"{path}: holds no sound that can be decoded")
    stream = next((s for s in usable if s.disposition & Disposition.default), usable[0])
    if (rate := stream.codec_context.sample_rate) not in RATES:
        raise AudioError(f"{path}: its sample rate is {rate} Hz, not {RATES[0]} to {RATES[-1]}")
    return stream


def _check_length(path: Path, seconds: float) -> None:
    if seconds > 3600 * MAX_HOURS:
        raise AudioError(f"{path}: longer than the limit of {MAX_HOURS} hours; cut it into parts")


def _has_steady_clock(container: InputContainer) -> bool:
    """Broadcast formats may reset their timestamps, so their duration is only a guess."""
    return not container.format.flags & _DISCONTINUOUS


def _promised_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    kind = container.format.name.partition(",")[0]
    # An MP3 has a start time only when it has the header that also counts its frames.
    is_timed = kind in _TIMED_FORMATS or (kind == "mp3" and stream.start_time)
    return float((stream.duration or 0) * (stream.time_base or 0)) if is_timed else 0.0
