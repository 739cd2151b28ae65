import json
from dataclasses import replace
from pathlib import Path

import pytest
from builders import EXAMPLE, Loudness, segment, silence, transcript, write_wav

import plait
from plait import corpus
from plait.engines import Recognition
from plait.types.transcript import Notice, NoticeKind

MARK = ("labels", "model-labelled")


def unsure(text, start, confidence):
    sure = segment(text, start)
    return replace(sure, words=tuple(replace(word, confidence=confidence) for word in sure.words))


@pytest.fixture
def talk(cli):
    segments = [
        unsure("This one is clear.", 0, 0.95),
        unsure("Please hold the line.", 3, 0.2),
        unsure("Please hold the line.", 6, 0.2),
        unsure("Our meeting was moved.", 9, 0.5),
    ]
    talk = transcript(*segments, audio=write_wav(Path("talk.wav"), silence(20)))
    plait.save(talk := replace(talk, duration=20), "talk.json")
    return talk


def starts(**settings):
    return [round(clip.utterance.start) for clip in corpus.review("talk.json", **settings).clips]


def test_doubtful_clips_come_first_and_a_repeat_later(talk):
    assert starts() == [3, 9, 6, 0]
    assert starts(clips=1) == [3]
    assert starts(minutes=3 / 60) == [3, 9]


def test_notices_count_and_speech_with_no_words_is_a_clip(talk):
    notices = (
        Notice(0, 1.2, "sounds like Welsh", NoticeKind.UNDECLARED_LANGUAGE),
        Notice(14, 18, "no words", NoticeKind.UNTRANSCRIBED_SPEECH),
    )
    Path("talk.json").write_text(json.dumps(replace(talk, notices=notices).to_dict()))
    assert set(starts(clips=3)) == {0, 3, 14}


def test_a_corrected_segment_is_not_listed_again(talk):
    document = talk.to_dict()
    document["segments"][1]["text"] = "Please hold on."
    Path("talk.json").write_text(json.dumps(document))
    assert starts() == [6, 9, 0]


def test_the_command_prints_and_writes_a_manifest_to_correct(cli, talk):
    outcome = cli("corpus", "review", "talk.json", "-n", "2", "-o", "next.tsv")
    assert outcome.out.splitlines()[:2] == [
        "talk.wav  0:02.9-0:04.3  about 3.2 errors",
        "    Please hold the line.",
    ]
    manifest = Path("next.tsv")
    manifest.write_text(manifest.read_text().replace("hold the line", "wait"))
    first, _ = corpus.read_manifest(manifest, with_audio=True)
    assert (first.id, first.text, first.extra[0]) == ("talk-0002", "Please wait.", MARK)
    assert "may hold corrections" in cli("corpus", "review", "talk.json", "-o", manifest).err
    outcome = cli("corpus", "review", "talk.json", "gone.json", "--json")
    assert (outcome.status, json.loads(outcome.out)["candidates"]["clips"]) == (1, 4)


class Doubtful(Loudness):
    def recognize_one(self, speech, hints):
        words = super().recognize_one(speech, hints).words
        return Recognition.of(replace(word, confidence=0.5) for word in words)


def test_a_manifest_is_transcribed_but_for_the_rows_that_a_person_wrote(tmp_path):
    rows = [
        corpus.Utterance("model", "old", EXAMPLE, "Ana", start=1, end=3, extra=(MARK,)),
        corpus.Utterance("person", "right", EXAMPLE, start=3, end=4),
    ]
    corpus.write_manifest(tmp_path / "m.tsv", rows)
    [clip] = corpus.review(tmp_path / "m.tsv", model=Doubtful()).clips
    row = clip.utterance
    assert (row.id, row.speaker, row.start, row.end, row.text[0]) == ("model", "Ana", 1, 3, "w")
