import gzip
import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from builders import EXAMPLE, RATE, samples_of

from plait import AudioError, PlaitError
from plait.audio.channels import mono
from plait.audio.inputs import open_audio
from plait.errors import DamagedAudioError

CONTENT = EXAMPLE.read_bytes()
TONE = np.sin(np.arange(8000) / 9).astype(np.float32)


class Download:
    """Like the body of an HTTP response, it can only be read, a little at a time."""

    def __init__(self, content):
        self._file = io.BytesIO(content)

    def read(self, size):
        return self._file.read(min(size, 1000))


class Decoder:
    """What `datasets` 4 puts in an audio cell."""

    def get_all_samples(self):
        return SimpleNamespace(data=TONE[None], sample_rate=8000)


def written(content):
    (file := io.BytesIO()).write(content)
    return file


def decoded(audio):
    return np.concatenate(list(mono(audio.blocks())))


@pytest.mark.parametrize(
    "form",
    [
        bytes,
        bytearray,
        memoryview,
        io.BytesIO,
        written,
        Download,
        lambda content: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(content))),
        lambda content: {"bytes": content, "path": "elsewhere.ogg"},
        lambda content: {"audio": {"bytes": content, "path": None}, "path": "elsewhere.ogg"},
        lambda content: pd.DataFrame([{"audio": {"bytes": content}, "text": "hola"}]).iloc[0],
    ],
)
def test_an_encoded_file_in_memory_decodes_as_it_does_on_disk(form):
    audio = open_audio(form(CONTENT))
    assert audio.file is None
    for _ in range(2):
        assert np.array_equal(decoded(audio), samples_of(EXAMPLE))


@pytest.mark.parametrize("form", [EXAMPLE, str(EXAMPLE), {"bytes": None, "path": str(EXAMPLE)}])
def test_a_path_can_be_linked_to(form):
    assert open_audio(form).file == EXAMPLE


def test_a_file_object_stays_open_and_may_then_be_closed():
    with EXAMPLE.open("rb") as file:
        audio = open_audio(file)
        assert not file.closed
    assert np.array_equal(decoded(audio), samples_of(EXAMPLE))
    with pytest.raises(AudioError, match="ogg: cannot be read"):
        open_audio(file)


@pytest.mark.parametrize(
    ("form", "rate"),
    [
        (TONE.tolist(), 8000),
        (pd.Series(TONE), 8000),
        (pd.DataFrame({"left": TONE, "right": TONE}), 8000),
        ({"array": TONE, "sampling_rate": 8000, "path": "elsewhere.wav"}, None),
        ({"audio": {"array": TONE.tolist(), "sampling_rate": np.int64(8000)}}, RATE),
        ({"audio": TONE, "sampling_rate": 8000}, None),
        ({"array": TONE}, 8000),
        (Decoder(), None),
        ({"audio": Decoder(), "text": "hola"}, RATE),
    ],
)
def test_samples_are_resampled_from_their_own_rate(form, rate):
    audio = open_audio(form, sample_rate=rate)
    assert (audio.duration, audio.file) == (1, None)
    assert np.array_equal(decoded(audio), decoded(open_audio(TONE, sample_rate=8000)))


@pytest.mark.model
def test_tensors_that_numpy_refuses():
    torch = pytest.importorskip("torch")
    for tensor in (torch.tensor(TONE, requires_grad=True), torch.tensor(TONE).bfloat16()):
        audio = open_audio({"array": tensor[None], "sampling_rate": torch.tensor(RATE)})
        assert decoded(audio) == pytest.approx(TONE, abs=0.01)


@pytest.mark.parametrize(
    "wrong", [None, 3, 0.5, {"text": "hola"}, ["a.wav"], (RATE, TONE), iter(TONE), object()]
)
def test_a_wrong_type_is_told_what_is_accepted(wrong):
    with pytest.raises(PlaitError, match=f"must be a path, .* this {type(wrong).__name__} is none"):
        open_audio(wrong)


@pytest.mark.parametrize(
    ("wrong", "rate", "message"),
    [
        (b"", None, "<bytes>: the file is empty"),
        (b"not a sound" * 99, None, "<bytes>: cannot be read as audio"),
        (io.StringIO("text"), None, "'rb'"),
        (TONE, "16000", "must be a number, not '16000'"),
        (TONE, 0, "must be 4000 to"),
        ([0.1, float("nan")], None, "NaN"),
    ],
)
def test_bad_audio_is_explained(wrong, rate, message):
    with pytest.raises(PlaitError, match=message):
        open_audio(wrong, sample_rate=rate)


def test_bytes_that_were_cut_short_are_reported():
    with pytest.raises(DamagedAudioError, match="<bytes>: damaged or cut short"):
        decoded(open_audio(CONTENT[: len(CONTENT) // 2]))
