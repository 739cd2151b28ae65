import http.server
import threading

import numpy as np
import pytest
from builders import EXAMPLE, RATE, ffmpeg, samples_of, write_wav

from plait import AudioError
from plait.audio.decode import AudioArray, AudioFile
from plait.errors import DamagedAudioError

PICTURE = ["-f", "lavfi", "-i", "color=size=32x32:rate=5:duration=20"]


@pytest.fixture(scope="module")
def speech():
    return samples_of(EXAMPLE)


@pytest.fixture
def wav(tmp_path, speech):
    return write_wav(tmp_path / "source.wav", speech)


def delay_and_likeness(found, expected):
    size = len(found) + len(expected)
    products = np.fft.irfft(np.fft.rfft(found, size) * np.fft.rfft(expected, size).conj(), size)
    best = np.abs(products).argmax()
    delay = (best + len(expected)) % size - len(expected)
    return delay / RATE, abs(products[best]) / np.linalg.norm(found) / np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp3", "-ar 44100 -ac 2"),
        ("no-header.mp3", "-q:a 4 -write_xing 0"),
        ("a.m4a", "-ar 48000"),
        ("a.aac", ""),
        ("a.opus", ""),
        ("a.webm", ""),
        ("a.wma", ""),
        ("a.flac", "-ar 96000"),
        ("phone.wav", "-ar 8000 -c:a pcm_mulaw"),
        ("surround.wav", "-ac 8"),
        ("会议 录音: 1.wav", "-c:a pcm_f32le"),
    ],
)
def test_formats(tmp_path, wav, speech, name, options):
    found = samples_of(ffmpeg("-i", wav, *options.split(), tmp_path / name))
    delay, likeness = delay_and_likeness(found, speech)
    assert abs(delay) < 0.1
    assert likeness > 0.9


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv", "late.ts"])
def test_sound_that_starts_after_the_picture_stays_in_step(tmp_path, wav, speech, name):
    video = ffmpeg(*PICTURE, "-itsoffset", 3, "-i", wav, "-c:a", "aac", tmp_path / name)
    assert delay_and_likeness(samples_of(video), speech)[0] == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("gains", [(1, -1), (0, 1), (1, 0), (0.5, -1)])
def test_odd_stereo_keeps_its_speech(tmp_path, speech, gains):
    found = samples_of(write_wav(tmp_path / "a.wav", *(gain * speech for gain in gains)))
    assert np.std(found) > 0.45 * np.std(speech)
    assert delay_and_likeness(found, speech)[1] > 0.99


@pytest.mark.parametrize("length", [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x00\xf0\xff\x7f"])
def test_wav_without_a_length(wav, speech, length):
    data = wav.read_bytes()
    wav.write_bytes(data[:4] + length + data[8:40] + length + data[44:])
    assert len(samples_of(wav)) == len(speech)


def test_joined_files_that_change_rate(tmp_path, wav, speech):
    parts = [
        ffmpeg("-i", wav, "-ar", rate, "-ac", channels, "-write_xing", 0, tmp_path / f"{rate}.mp3")
        for rate, channels in [(44100, 2), (22050, 1)]
    ]
    (joined := tmp_path / "joined.mp3").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert len(samples_of(joined)) == pytest.approx(2 * len(speech), abs=RATE / 2)


def read_until_damage(path):
    blocks = []
    with pytest.raises(DamagedAudioError, match=rf"{path.name}: .*stopped at \d") as caught:
        blocks.extend(AudioFile.open(path).blocks())
    return sum(block.shape[1] for block in blocks), str(caught.value)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a", "a.webm"])
def test_file_cut_short_gives_its_first_half(tmp_path, wav, speech, name):
    path = ffmpeg("-i", wav, "-movflags", "faststart", tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 0.3 < read_until_damage(path)[0] / len(speech) < 0.6


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.opus"])
def test_reads_on_past_damage_in_the_middle(tmp_path, wav, speech, name):
    path = ffmpeg("-i", wav, tmp_path / name)
    data = bytearray(path.read_bytes())
    middle, size = len(data) // 2, len(data) // 8
    data[middle : middle + size] = np.random.default_rng(0).bytes(size)
    path.write_bytes(data)
    assert read_until_damage(path)[0] > 0.8 * len(speech)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "empty"), (b"text\n" * 99, "cannot be read")],
)
def test_unreadable_file_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(AudioError, match=f"bad.wav: .*{cause}"):
        samples_of(tmp_path / "bad.wav")


def test_video_without_sound(tmp_path):
    with pytest.raises(AudioError, match="no audio track"):
        AudioFile.open(ffmpeg(*PICTURE, tmp_path / "mute.mp4"))


def test_playlist_fetches_nothing(tmp_path):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (playlist := tmp_path / "a.m3u8").write_text(
            "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n"
            f"http://127.0.0.1:{server.server_port}/a.ts\n#EXT-X-ENDLIST\n"
        )
        with pytest.raises(AudioError):
            samples_of(playlist)
        server.shutdown()
    assert not requests


def test_array_of_integers_at_another_rate():
    tone = np.sin(2 * np.pi * 440 * np.arange(110_250) / 44_100)
    stereo = (np.stack([tone, tone], axis=1) * 16384).astype(np.int16)
    found = np.concatenate(list(AudioArray.wrap(stereo, 44_100).blocks()), axis=1)
    expected = 0.5 * np.sin(2 * np.pi * 440 * np.arange(40_000) / RATE)
    assert found.shape == (2, 40_000)
    np.testing.assert_allclose(found[0, 99:-99], expected[99:-99], atol=0.01)


@pytest.mark.parametrize("array", [np.zeros((2, 2, 2)), np.array(["a"]), np.array([np.nan])])
def test_bad_array(array):
    with pytest.raises(AudioError):
        AudioArray.wrap(array, RATE)
