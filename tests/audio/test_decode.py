import http.server
import struct
import threading
import wave
from pipes import piped

import numpy as np
import pytest
from builders import EXAMPLE, RATE, ffmpeg, samples_of, write_wav

from plait import AudioError
from plait.audio.arrays import AudioArray
from plait.audio.channels import mono
from plait.audio.decode import AudioFile
from plait.errors import DamagedAudioError

PICTURE = ["-f", "lavfi", "-i", "color=size=32x32:rate=5:duration=20"]


@pytest.fixture(scope="module")
def speech():
    return samples_of(EXAMPLE)


@pytest.fixture
def wav(tmp_path, speech):
    return write_wav(tmp_path / "source.wav", speech)


def delay_and_likeness(samples, expected):
    size = len(samples) + len(expected)
    products = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(expected, size).conj(), size)
    best = np.abs(products).argmax()
    delay = (best + len(expected)) % size - len(expected)
    return delay / RATE, abs(products[best]) / np.linalg.norm(samples) / np.linalg.norm(expected)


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
    samples = samples_of(ffmpeg("-i", wav, *options.split(), tmp_path / name))
    delay, likeness = delay_and_likeness(samples, speech)
    assert abs(delay) < 0.1
    assert likeness > 0.9


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv", "late.ts"])
def test_sound_that_starts_after_the_picture_stays_in_step(tmp_path, wav, speech, name):
    video = ffmpeg(*PICTURE, "-itsoffset", 3, "-i", wav, "-c:a", "aac", tmp_path / name)
    assert delay_and_likeness(samples_of(video), speech)[0] == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("gains", [(1, -1), (0, 1), (1, 0), (0.5, -1), (0, 1, -1), (1, -1, -1, 1)])
def test_odd_channels_keep_their_speech(tmp_path, speech, gains):
    samples = samples_of(write_wav(tmp_path / "a.wav", *(gain * speech for gain in gains)))
    assert np.std(samples) > 0.45 * np.std(speech)
    assert delay_and_likeness(samples, speech)[1] > 0.99


@pytest.mark.parametrize("length", [0, 2**32 - 1, 0x7FFF_F000, 2**31, 96_000])
def test_wav_whose_header_was_never_finished(wav, speech, length):
    data, field = wav.read_bytes(), struct.pack("<I", length)
    wav.write_bytes(data[:4] + field + data[8:40] + field + data[44:])
    assert len(samples_of(wav)) == len(speech)


@pytest.mark.parametrize("form", ["wav", "wav -rf64 always", "aiff", "w64", "caf"])
def test_sound_after_the_declared_end_is_read(tmp_path, wav, speech, form):
    path = ffmpeg("-i", wav, "-t", 3, "-f", *form.split(), tmp_path / "crashed")
    order = ">" if form in ("aiff", "caf") else "<"
    with path.open("ab") as file:
        file.write((speech[3 * RATE :] * 32767).astype(f"{order}i2").tobytes())
    np.testing.assert_allclose(samples_of(path), speech, atol=1e-4)


@pytest.mark.parametrize("tag", [b"id3 \x00\x80\0\0", b"ID3\x03\0\0\0\x02"])
def test_a_tag_after_the_sound_is_not_sound(wav, speech, tag):
    wav.write_bytes(wav.read_bytes() + tag + np.random.default_rng(0).bytes(0x8000))
    assert len(samples_of(wav)) == len(speech)


def test_tags_and_a_name_that_are_not_utf8(tmp_path, wav, speech):
    path = ffmpeg("-i", wav, "-metadata", "title=cafe", tmp_path / "caf\udce9.wav")
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9", 1))
    assert len(samples_of(path)) == len(speech)


@pytest.mark.parametrize("name", ["a.mp3", "a.wav", "index-last.m4a"])
def test_a_pipe_gives_what_the_file_does(tmp_path, wav, name):
    path = ffmpeg("-i", wav, "-ac", 2, tmp_path / name)
    audio = AudioFile.open(piped(tmp_path / "pipe", path.read_bytes()))
    for blocks in zip(audio.blocks(), audio.blocks(), AudioFile.open(path).blocks(), strict=True):
        np.testing.assert_array_equal(blocks[:2], blocks[2:] * 2)


def test_the_default_track_is_read_unless_another_is_named(tmp_path, wav, speech):
    tracks = ["-t", 2, "-i", wav, "-i", wav, "-map", 0, "-map", 1, "-c:a", "flac"]
    second = ["-disposition:a:0", 0, "-disposition:a:1", "default"]
    audio = AudioFile.open(path := ffmpeg(*tracks, *second, tmp_path / "a.mkv"))
    assert (audio.track, audio.tracks, len(samples_of(path))) == (2, 2, len(speech))
    assert sum(map(len, mono(AudioFile.open(path, track=1).blocks()))) == 2 * RATE
    with pytest.raises(AudioError, match=r"a\.mkv: has no audio track 3; it has 2"):
        AudioFile.open(path, track=3)


def with_gap(wav, seconds, path):
    return ffmpeg("-i", wav, "-t", 10**6, "-af", f"asetpts=PTS+gte(T\\,5)*{seconds}/TB", path)


def test_a_long_gap_keeps_its_time(tmp_path, wav, speech):
    blocks = AudioFile.open(with_gap(wav, 4000, tmp_path / "a.mkv")).blocks()
    seconds = sum(block.shape[1] for block in blocks) / RATE
    assert seconds == pytest.approx(4000 + len(speech) / RATE, abs=0.1)


def test_absurd_lengths_and_rates_are_refused_at_once(tmp_path, wav):
    with pytest.raises(AudioError, match=r"a\.mkv: longer than the limit of 48 hours"):
        AudioFile.open(with_gap(wav, 200_000, tmp_path / "a.mkv"))
    with wave.open(str(wav), "wb") as file:
        file.setparams((1, 2, 1, 0, "NONE", ""))
        file.writeframes(bytes(400_000))
    with pytest.raises(AudioError, match=r"source\.wav: its sample rate is 1 Hz"):
        AudioFile.open(wav)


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


@pytest.mark.parametrize(
    "form",
    [
        *["wav", "wav -rf64 always", "w64", "aiff", "caf", "au", "flac", "tta", "mp3", "ogg"],
        *["mp4 -movflags faststart", "matroska", "webm -live 1", "asf"],
        *["picture matroska", "picture avi", "picture flv -ar 22050"],
        "picture mp4 -movflags empty_moov -frag_duration 1M",
    ],
)
def test_half_of_a_file_is_known_from_the_whole(tmp_path, wav, speech, form):
    picture = PICTURE if "picture" in form else []
    options = form.removeprefix("picture").split()
    path = ffmpeg(*picture, "-i", wav, "-f", *options, tmp_path / "recording")
    assert len(samples_of(path)) == pytest.approx(len(speech), abs=RATE / 2)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 0.25 < read_until_damage(path)[0] / len(speech) < 0.65


def test_ogg_that_ends_between_two_pages_is_cut_short(tmp_path, speech):
    data = EXAMPLE.read_bytes()
    (path := tmp_path / "a.ogg").write_bytes(data[: data.index(b"OggS", len(data) // 2)])
    assert read_until_damage(path)[0] < 0.7 * len(speech)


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
    samples = np.concatenate(list(AudioArray.wrap(stereo, 44_100).blocks()), axis=1)
    expected = 0.5 * np.sin(2 * np.pi * 440 * np.arange(40_000) / RATE)
    assert samples.shape == (2, 40_000)
    np.testing.assert_allclose(samples[0, 99:-99], expected[99:-99], atol=0.01)


@pytest.mark.parametrize(
    ("kind", "scale"), [("i8", 2**15), ("i4", 2**15), ("i4", 2**31), ("f4", 2**15), ("i1", 2**7)]
)
def test_samples_in_a_wider_type_keep_their_level(speech, kind, scale):
    wrapped = AudioArray.wrap((speech * 0.9 * scale).astype(kind), RATE)
    np.testing.assert_allclose(wrapped.samples[0], speech * 0.9, atol=0.01)


@pytest.mark.parametrize("array", [np.zeros((2, 2, 2)), np.array(["a"]), np.array([np.nan])])
def test_bad_array(array):
    with pytest.raises(AudioError):
        AudioArray.wrap(array, RATE)
