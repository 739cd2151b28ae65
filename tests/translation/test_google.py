import json
from dataclasses import replace

import pytest
from builders import EXAMPLE, samples_of, segment, transcript

import plait

MIXED = transcript(
    segment('我想book a room & "pay"'),
    segment("Xin chào", start=4, languages=("vi",)),
    segment("See you", start=6),
)


def test_each_segment_is_sent_as_text_with_its_language(google):
    result = plait.translate(MIXED, "Vietnamese")
    assert [s.translation for s in result.segments] == [
        '(vi) 我想book a room & "pay"',
        "Xin chào",
        "(vi) See you",
    ]
    assert (result.translated_to, result.words) == ("vi", MIXED.words)
    plait.translate(MIXED, "en", translator="google")
    assert [request["source"] for request in google.requests[2:]] == ["zh-CN", "vi"]


def test_nothing_is_sent_for_english_or_without_plaits_own_key(google, tiny, monkeypatch):
    plait.translate(replace(MIXED, audio=EXAMPLE), "en", model=tiny)
    monkeypatch.setenv("GOOGLE_API_KEY", "set for another program")
    monkeypatch.delenv("PLAIT_GOOGLE_API_KEY")
    with pytest.raises(plait.UsageError, match=r"--translator.*PLAIT_GOOGLE_API_KEY"):
        plait.translate(MIXED, "ms")
    assert not google.requests


def test_a_refusal_does_not_put_the_key_in_the_transcript(google, monkeypatch):
    monkeypatch.setenv("PLAIT_GOOGLE_API_KEY", "s3cret")
    saved = plait.render(plait.translate(MIXED, "ms"), "json")
    assert "suspended" in saved
    assert "s3cret" not in saved


def test_a_failure_keeps_the_transcript_and_can_be_made_good(google, cli, tmp_path):
    google.outage = 503
    outcome = cli("transcribe", EXAMPLE, "-m", "tiny", "--translate-to", "ms", "-o", "a.json")
    assert outcome.status == 1
    assert "not translated: Google answered 503" in outcome.err
    kept = plait.load(tmp_path / "a.json")
    assert "morning" in kept.text
    assert not kept.partial

    google.outage = None
    mended = json.loads(cli("convert", "a.json", "-t", "ms", "-f", "json").out)
    assert all(s["translation"] == f"(ms) {s['text']}" for s in mended["segments"])
    assert "notices" not in mended


def test_ctrl_c_while_translating_keeps_the_transcript(google, cli, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("plait.translation.google.GoogleTranslator.translate", interrupt)
    assert cli("transcribe", EXAMPLE, "-m", "tiny", "-t", "ms", "-o", "a.txt").status == 130
    assert "morning" in (tmp_path / "a.txt").read_text(encoding="utf-8")


def test_live_translations_follow_their_segments(google, tiny):
    live = plait.live(model=tiny, languages="en,es", translate_to="vi")
    live.feed(samples_of(EXAMPLE))
    live.close()
    updates = list(live)
    said = [segment for update in updates for segment in update.final]
    translated = [segment for update in updates for segment in update.translated]
    assert translated == [replace(s, translation=f"(vi) {s.text}") for s in said] != []
    assert live.transcript.segments == tuple(translated)
