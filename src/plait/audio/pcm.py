"""Decode and resample raw PCM that arrives in pieces."""

import av
import numpy as np

from plait.audio import SAMPLE_RATE, PcmEncoding, Samples
from plait.audio.arrays import full_scale, peak_of
from plait.audio.channels import Mixer
from plait.errors import AudioError, UsageError

RATES = range(4000, 192_001)
CHANNELS = range(1, 9)
_CONTAINERS = (b"RIFF", b"OggS", b"fLaC", b"\x1a\x45\xdf\xa3", b"ID3\x03", b"ID3\x04")


class PcmDecoder:
    """Gives the same samples however the input was cut, even in the middle of a sample."""

    def __init__(
        self, rate: int = SAMPLE_RATE, encoding: PcmEncoding = PcmEncoding.S16LE, channels: int = 1
    ) -> None:
        if rate not in RATES:
            raise UsageError(f"the sample rate must be {RATES[0]} to {RATES[-1]} Hz, not {rate}")
        if channels not in CHANNELS:
            raise UsageError(f"there must be 1 to {CHANNELS[-1]} channels, not {channels}")
        self.frame_bytes = encoding.width * channels
        self._rate = rate
        self._channels = channels
        # To the codec it is all one channel. They are told apart afterwards.
        self._codec = av.AudioCodecContext.create(f"pcm_{encoding}", "r")
        assert isinstance(self._codec, av.AudioCodecContext)
        self._codec.sample_rate, self._codec.layout = rate, "mono"
        self._resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE)
        self._mixer = Mixer()
        self._peaks: dict[np.dtype, float] = {}
        self._rest = b""
        self._has_begun = False

    def push(self, piece: bytes | np.ndarray) -> Samples:
        """Take bytes, or floats or signed integers as [samples] or [samples, channels]."""
        array = piece if isinstance(piece, np.ndarray) else self._decode(bytes(piece))
        if array.ndim == 2 and len(array) == 1 and array.size not in CHANNELS:
            array = array[0]
        is_shaped = array.ndim == 1 or (array.ndim == 2 and array.shape[1] in CHANNELS)
        if not is_shaped or array.dtype.kind not in "fi":
            raise AudioError(
                "live audio must be bytes, or floats or signed integers as [samples] or "
                f"[samples, channels], not {array.dtype} {array.shape}"
            )
        if not np.isfinite(array).all():
            raise AudioError("the audio holds NaN or infinity; is the encoding right?")
        if not len(array):
            return np.zeros(0, np.float32)
        peak = self._peaks[array.dtype] = max(self._peaks.get(array.dtype, 0), peak_of(array))
        block = np.atleast_2d(array.T) / full_scale(array.dtype, peak)
        samples = self._mixer.mix(block.astype(np.float32))
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "flt", "mono")
        frame.sample_rate = self._rate
        return self._resample(frame)

    def finish(self) -> Samples:
        return self._resample(None)

    def _decode(self, data: bytes) -> np.ndarray:
        if not self._has_begun and data.startswith(_CONTAINERS):
            raise AudioError("live audio must be raw samples, and this is an audio file")
        self._has_begun |= bool(data)
        data = self._rest + data
        whole = len(data) - len(data) % self.frame_bytes
        self._rest = data[whole:]
        if not whole:
            return np.zeros(0, np.float32)
        assert isinstance(self._codec, av.AudioCodecContext)
        frames = self._codec.decode(av.Packet(data[:whole]))
        decoded = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        return (decoded / 2**15 if decoded.dtype == np.int16 else decoded).reshape(
            -1, self._channels
        )

    def _resample(self, frame: av.AudioFrame | None) -> Samples:
        blocks = [output.to_ndarray()[0] for output in self._resampler.resample(frame)]
        return np.concatenate([np.zeros(0), *blocks], dtype=np.float32)
