"""Cutting long recordings, against hypotheses whose true times are planted."""

import random
from pathlib import Path

import numpy as np
import pytest
from builders import RATE, Loudness, silence, write_wav

from plait import corpus
from plait.corpus.anchors import rough_times
from plait.corpus.api import cut_long
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.cutting import cut
from plait.errors import FileError, ModelError
from plait.types.spans import Span
from plait.types.transcript import Word
from plait.types.utterance import Utterance

SECONDS = 4  # of each sentence, with its pause


def sentences(count, seed=0):
    rng = random.Random(seed)
    syllables = [consonant + vowel for consonant in "ptkmnslr" for vowel in "aiu"]
    return [["".join(rng.choices(syllables, k=3)) for _ in range(7)] for _ in range(count)]


def heard(spoken, spell=str):
    return [
        Word(spell(word), SECONDS * i + j / 2, SECONDS * i + (j + 1) / 2, "es", 1)
        for i, words in enumerate(spoken)
        for j, word in enumerate(words)
    ]


def test_words_get_their_times_from_a_hypothesis_that_spells_and_divides_them_otherwise():
    spoken = sentences(12)
    true = heard(spoken)[14:-21]  # the text starts late, and ends early
    halves = [
        Word(text, start, start + 0.25, "sw", 1)
        for word in heard(spoken, lambda word: word.replace("k", "g"))
        for text, start in ((word.text[:4], word.start), (word.text[4:], word.start + 0.25))
    ]
    times = rough_times([word.text for word in true], halves)
    assert all(word.start <= time <= word.end for word, time in zip(true, times, strict=True))


def row(written, **fields):
    return Utterance("talk", " ".join(map(" ".join, written)), Path("talk.wav"), **fields)


def words_in(clip, spoken, offset=0):
    start, end = clip.start - offset, clip.end - offset
    return [word.text for word in heard(spoken) if start <= word.start and word.end <= end]


CYRILLIC = str.maketrans("ptkmnslraiu", "пткмнслраеу")


@pytest.mark.parametrize("spell", [str, lambda word: word.translate(CYRILLIC)])
def test_clips_hold_their_words_and_labels_even_if_heard_in_another_script(spell):
    spoken = sentences(20)
    tags = tuple("qu" if word < "n" else "es" for words in spoken for word in words)
    long = row(spoken, speaker="Ana", channel=2, start=100, tags=tags, spans=(Span(0, 80, "qu"),))
    result = cut(long, heard(spoken, spell), 80, 15)
    assert (" ".join(clip.text for clip in result.clips), result.left_out) == (long.text, [])
    for clip in result.clips:
        assert clip.text.split() == words_in(clip, spoken, 100)
        assert len(clip.text.split()) % 7 == 0  # it is cut at pauses
        assert clip.tags == tuple("qu" if word < "n" else "es" for word in clip.text.split())
        assert (clip.speaker, clip.channel, clip.source) == ("Ana", 2, "talk")
        assert clip.spans[0].end == pytest.approx(clip.end - clip.start)
        assert clip.end - clip.start <= 15


def test_speech_with_no_text_and_text_with_no_speech_are_left_out():
    spoken = sentences(20)
    written = [*spoken[3:10], *sentences(2, seed=1), *spoken[10:]]
    result = cut(row(written), heard(spoken), 80, 26)
    assert all(clip.text.split() == words_in(clip, spoken) for clip in result.clips)
    assert " ".join(clip.text for clip in result.clips) == row(spoken[3:]).text
    assert result.left_out[0] == "talk.wav at 0.0-11.8 s: no text"
    assert written[7][0] in result.left_out[1]


@pytest.mark.parametrize("hypothesis", [[], [Word("", 0, 80, "", 0)], heard(sentences(20, 1))])
def test_a_text_that_was_not_heard_gives_no_clips(hypothesis):
    words = "the quick brown fox jumps over the lazy dog".split()  # noqa: SIM905
    result = cut(row([words] * 20), hypothesis, 80, 26)
    assert (result.clips, len(result.left_out)) == ([], 1)


def test_text_without_spaces_is_cut_and_keeps_its_event_marks():
    spoken = [["今天", "我们", "开会", "讨论", "预算"], ["明天", "他们", "出差", "访问", "客户"]]
    text = "今天我们开会讨论预算。[door opens] 明天他们出差访问客户。"
    result = cut(Utterance("a", text, Path("a.wav")), heard(spoken), 8, 5)
    assert [clip.text for clip in result.clips] == [text[:23], text[24:]]


def test_short_rows_pass_and_no_model_is_loaded(tmp_path):
    audio = write_wav(tmp_path / "a.wav", silence(30))
    rows = [
        Utterance("short", "hello", audio, end=3),
        Utterance("wordless", "", audio),
        Utterance("missing", "hello", tmp_path / "b.wav"),
    ]
    assert cut_long(rows, languages=("en",), max_seconds=26, model=tmp_path) == rows


def test_import_says_when_nothing_aligns_and_can_leave_recordings_whole(
    tmp_path, monkeypatch, caplog
):
    write_wav(tmp_path / "in/a.wav", silence(30))
    (tmp_path / "in/a.txt").write_text("good morning everyone")
    places = tmp_path / "in", tmp_path / "m.tsv"
    with pytest.raises(FileError, match=r"a\.wav: its text does not fit the sound"):
        corpus.import_corpus(*places, model=Loudness())
    [whole] = corpus.import_corpus(*places, cut=False).utterances
    assert whole.end is None

    def offline(name, **_):
        raise ModelError(f"{name}: cannot be downloaded")

    monkeypatch.setattr("plait.pipeline.cutting.load_model", offline)
    assert corpus.import_corpus(*places, overwrite=True).utterances == [whole]
    assert "left whole" in caplog.text
    with pytest.raises(ModelError):
        corpus.import_corpus(*places, overwrite=True, model="small")


def test_joined_clips_of_real_speech_are_cut_where_they_were_joined(data, tiny, tmp_path):
    rows = corpus.read_manifest(data / "en-read/test.tsv")[:8]
    samples = [AudioLoader().samples(clip) for clip in rows]
    joins = np.cumsum([0, *map(len, samples)]) / RATE
    write_wav(tmp_path / "in/Ana/talk.wav", np.concatenate(samples))
    (tmp_path / "in/Ana/talk.txt").write_text("\n".join(clip.text for clip in rows), "utf-8")
    result = corpus.import_corpus(tmp_path / "in", tmp_path, model=tiny, languages="en")
    assert len(result.utterances) > 1
    assert " ".join(clip.text for clip in result.utterances) == " ".join(r.text for r in rows)
    for clip in result.utterances:
        # The source clips begin and end with up to a second of silence and clicks.
        first, last = joins.searchsorted([clip.start + 1, clip.end - 1])
        assert clip.text == " ".join(row.text for row in rows[first - 1 : last])
        assert (clip.speaker, clip.extra) == ("Ana", ())
