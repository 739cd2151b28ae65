import json
from dataclasses import replace

import httpx
import pytest
from builders import EXAMPLE, Loudness, samples_of, segment, transcript
from servers import serving

import plait
from plait.batch.cluster import Cluster
from plait.options import Options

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


@pytest.mark.model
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


@pytest.mark.model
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
    assert "translation_failed" not in [notice["kind"] for notice in mended.get("notices", [])]


@pytest.mark.model
def test_ctrl_c_while_translating_keeps_the_transcript(google, cli, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("plait.translation.google.GoogleTranslator.translate", interrupt)
    assert cli("transcribe", EXAMPLE, "-m", "tiny", "-t", "ms", "-o", "a.txt").status == 130
    assert "morning" in (tmp_path / "a.txt").read_text(encoding="utf-8")


def test_live_translations_follow_their_segments(google):
    live = plait.live(model=Loudness(), translate_to="vi")
    live.feed(samples_of(EXAMPLE))
    live.close()
    updates = list(live)
    said = [segment for update in updates for segment in update.final]
    translated = [segment for update in updates for segment in update.translated]
    assert translated == [replace(s, translation=f"(vi) {s.text}") for s in said] != []
    assert live.transcript.segments == tuple(translated)


@pytest.mark.parametrize(
    ("target", "chinese", "asked"),
    [
        ("zh", "simplified", "zh-CN"),
        ("zh", "traditional", "zh-TW"),
        ("zh-CN", "traditional", "zh-CN"),
        ("zh-TW", "simplified", "zh-TW"),
        ("zh-Hant", "simplified", "zh-TW"),
        ("ZH_hk", "simplified", "zh-TW"),
        ("pt", "simplified", "pt"),
        ("pt-br", "simplified", "pt-BR"),
        ("Canadian French", "simplified", "fr-CA"),
        ("pa-PK", "simplified", "pa-Arab"),
        ("sr-Latn", "simplified", "sr-Latn"),
    ],
)
def test_the_variant_of_a_language_is_asked_for(google, target, chinese, asked):
    result = plait.translate(transcript(segment("See you")), target, chinese=chinese)
    live = plait.live(model=Loudness(), translate_to=target, chinese=chinese)
    live.feed(samples_of(EXAMPLE)[:48_000])
    assert live.finish().translated_to == result.translated_to == asked[:2]
    assert [request["target"] for request in google.requests[:2]] == [asked, asked]


def test_a_region_that_the_translator_lacks_is_reported(google, caplog):
    assert plait.translate(MIXED, "es-MX").segments[2].translation == "(es) See you"
    assert "has no Spanish (Mexico)" in caplog.text


def test_chinese_is_put_into_the_other_script_without_google(google):
    assert plait.translate(transcript(segment("我们开会")), "zh-TW").translation == "我們開會"
    assert not google.requests


def test_python_and_the_server_say_once_that_text_goes_to_google(google, caplog):
    plait.translate(MIXED, "en", model=Loudness(), translator="Google")
    plait.live(model=Loudness(), translate_to="ms")
    assert caplog.text.count("sent to Google") == 2
    with serving(Loudness()) as url:
        assert caplog.text.count("sent to Google") == 3
        httpx.get(f"{url}/page/settings").raise_for_status()
    assert caplog.text.count("sent to Google") == 3


def test_the_command_says_once_that_text_goes_to_google(google, cli, tmp_path):
    plait.save(MIXED, tmp_path / "a.json")
    assert cli("convert", "a.json", "-t", "ms").err.count("sent to Google") == 1
    assert "Google" not in cli("convert", "a.json").err


def test_ray_says_it_before_connecting_and_needs_the_key_here(google, caplog, monkeypatch):
    def connect(address):
        raise InterruptedError

    monkeypatch.setattr("plait.batch.cluster.connected", connect)
    options = Options("tiny", translate_to="ms")
    with pytest.raises(InterruptedError):
        next(Cluster("local").results([None], options))
    assert caplog.text.count("sent to Google") == 1
    monkeypatch.delenv("PLAIT_GOOGLE_API_KEY")
    with pytest.raises(plait.UsageError, match="PLAIT_GOOGLE_API_KEY"):
        next(Cluster("local").results([None], options))
