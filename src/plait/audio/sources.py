"""Where live audio comes from: a microphone, or a pipe."""

import os
import queue
import stat
import threading
import wave
from collections.abc import Iterator
from io import BufferedReader
from types import ModuleType
from typing import Any

from plait.audio import PcmEncoding
from plait.audio.pcm import PcmDecoder
from plait.errors import AudioError

_PIPE_PIECE = 1 << 15  # bytes
_PIPE_PIECES = 4  # read ahead; the rest waits in the pipe
_BUFFER = 0.25  # seconds that the sound card holds while Python is busy


class Gap:
    """Stands where the sound card had to throw audio away."""


class AudioSource:
    """Iterate for pieces of raw audio, until the input ends or `stop` is called."""

    name: str
    pcm: PcmDecoder

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[bytes | Gap | AudioError | None] = queue.SimpleQueue()

    def __iter__(self) -> Iterator[bytes | Gap]:
        while (item := self._queue.get()) is not None:
            if isinstance(item, AudioError):
                raise item
            yield item

    def stop(self) -> None:
        """What has been recorded is still delivered. Safe to call from a signal handler."""
        self._queue.put(None)


class Pipe(AudioSource):
    """Raw audio, or a 16-bit WAV stream, whose header then overrides the other arguments."""

    name = "standard input"

    def __init__(
        self, file: BufferedReader, rate: int, encoding: PcmEncoding, channels: int
    ) -> None:
        super().__init__()
        self.pcm = PcmDecoder(rate, encoding, channels)
        self._file = file
        self._room = threading.Semaphore(_PIPE_PIECES)
        if file.peek(4).startswith(b"RIFF"):
            try:
                header = wave.Wave_read(file)  # which leaves the file at the first sample
                if header.getsampwidth() != PcmEncoding.S16LE.width:
                    raise wave.Error(f"it has {8 * header.getsampwidth()} bits")
            except (wave.Error, EOFError) as error:
                raise AudioError(f"{self.name}: not a 16-bit WAV stream ({error})") from error
            self.pcm = PcmDecoder(header.getframerate(), PcmEncoding.S16LE, header.getnchannels())

    def __iter__(self) -> Iterator[bytes | Gap]:
        # In a thread, because nothing portable can interrupt a read.
        threading.Thread(target=self._read, daemon=True).start()
        for piece in super().__iter__():
            self._room.release()
            yield piece

    def _read(self) -> None:
        try:
            while self._room.acquire() and (piece := self._file.read1(_PIPE_PIECE)):
                self._queue.put(piece)
        except OSError as error:
            self._queue.put(AudioError(f"{self.name}: {error.strerror}"))
        self.stop()


class Microphone(AudioSource):
    """Recorded at the device's own rate, which is the only one that every device takes."""

    def __init__(self, choice: str | None) -> None:
        super().__init__()
        self._sounddevice = _sounddevice()
        self._choice = int(choice) if choice and choice.isdecimal() else choice
        try:
            device = self._sounddevice.query_devices(self._choice, "input")
        except (ValueError, self._sounddevice.PortAudioError) as error:
            cause = str(error).partition("\n")[0] if choice else "none was found"
            raise AudioError(f"cannot open a microphone: {cause}") from error
        self.name = device["name"]
        self._rate = round(device["default_samplerate"])
        self.pcm = PcmDecoder(self._rate)

    def __iter__(self) -> Iterator[bytes | Gap]:
        def on_audio(data: Any, frames: int, time: Any, status: Any) -> None:
            if status.input_overflow:
                self._queue.put(Gap())
            self._queue.put(bytes(data))

        try:
            with self._sounddevice.RawInputStream(
                self._rate,
                device=self._choice,
                channels=1,
                dtype="int16",
                latency=_BUFFER,
                callback=on_audio,
                finished_callback=lambda: self._queue.put(AudioError(f"{self.name}: unplugged")),
            ):
                yield from super().__iter__()
        except self._sounddevice.PortAudioError as error:
            raise AudioError(f"{self.name}: {error}") from error


def open_source(
    microphone: str | None, rate: int, encoding: PcmEncoding, channels: int
) -> AudioSource:
    """The microphone, unless none is named and audio in this format comes on standard input."""
    # A terminal and the null device are both character devices.
    if microphone or stat.S_ISCHR(os.fstat(0).st_mode):
        return Microphone(microphone)
    # Not `sys.stdin`, which Python could not close at exit while a thread waits on it.
    return Pipe(open(0, "rb", closefd=False), rate, encoding, channels)


def microphones() -> dict[int, str]:
    devices = _sounddevice().query_devices()
    return {device["index"]: device["name"] for device in devices if device["max_input_channels"]}


def _sounddevice() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:  # its wheels hold PortAudio for macOS and Windows only
        raise AudioError(
            "a microphone needs PortAudio: install libportaudio2 (Debian, Ubuntu) or portaudio"
        ) from error
    return sounddevice  # type: ignore[no-any-return]
