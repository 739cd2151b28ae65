"""What the server does for a transcript that is being corrected."""

from dataclasses import replace

import httpx
import pytest
from builders import EXAMPLE, Loudness, segment
from pages import (
    SAVED,
    button,
    caret_before,
    choose,
    delete,
    lines,
    open_files,
    press,
    reopen,
    saved_transcript,
    select,
    type_languages,
    wait_until_aligned,
    wait_until_idle,
)
from playwright.sync_api import expect
from servers import Gated, serving

import plait
from plait.corpus.manifest import read_manifest
from plait.pipeline.stages import STAGES

pytestmark = pytest.mark.browser


def test_a_sentence_of_real_speech_is_typed_again_and_finds_its_times(page, tiny, data, tmp_path):
    recording = read_manifest(data / "alternating/es-en-dev-pause.tsv")[1]
    with serving(tiny) as url:
        page.goto(url)
        type_languages(page, "es,en\n")
        open_files(page, recording.path)
        expect(lines(page).nth(3)).to_be_visible()
        wait_until_idle(page)
        before = saved_transcript(page, tmp_path)
        [index] = [n for n, s in enumerate(before.segments) if "passwords" in s.text]
        missed = before.segments[index]
        caret_before(page, lines(page).nth(index).locator(".word").first)
        press(page, "Control+a", "Backspace", "Backspace", "Alt+Enter")
        page.keyboard.type(missed.text)
        wait_until_aligned(page)
        typed = saved_transcript(page, tmp_path).segments[index].words
        assert [(w.text, w.language, w.confidence) for w in typed] == [
            (w.text, "en", 1) for w in missed.words
        ]
        assert [w.start for w in typed] == pytest.approx([w.start for w in missed.words], abs=0.2)


def test_a_stretch_is_transcribed_again_with_other_languages_and_keywords(page, tmp_path):
    with serving(model := Gated()) as url:
        reopen(page, url, tmp_path)
        select(page, "a")
        choose(page, "Sentence", "Transcribe again")
        expect(page.get_by_label("From", exact=True)).to_have_value("0:01.90")
        expect(page.get_by_label("Languages in this stretch")).to_be_focused()
        page.keyboard.type("Spanish")
        press(page, "Tab")
        page.keyboard.type("Ñandú")
        press(page, "Shift+Tab", "Shift+Tab")
        page.keyboard.type("3\n")
        expect(lines(page)).to_have_count(3)
    assert (model.hints.languages, model.hints.keywords) == (("es",), ("Ñandú",))
    first, new, last = saved_transcript(page, tmp_path).segments
    assert (first.words, last) == (SAVED.words[:3], SAVED.segments[1])
    assert 1.9 <= new.start < new.end <= 3
    button(page, "Undo").click()
    assert saved_transcript(page, tmp_path).segments == SAVED.segments


def test_speakers_cut_sentences_and_corrections_made_meanwhile_stay(page, monkeypatch, tmp_path):
    model = Gated()

    def change_at_two_seconds(transcript, audio):
        assert model.gate.wait(60)
        turns = {"Speaker 1": transcript.words[:4], "Speaker 2": transcript.words[4:]}
        segments = tuple(plait.Segment(words, speaker=name) for name, words in turns.items())
        return replace(transcript, segments=segments)

    monkeypatch.setattr("plait.diarization.diarizer.load_diarizer", lambda threads: None)
    monkeypatch.setitem(STAGES, "speakers", lambda t: t.options.speakers and change_at_two_seconds)
    with serving(model) as url:
        reopen(page, url, tmp_path)
        model.shut()
        with page.expect_request("**/speakers"):
            button(page, "Find the speakers").click()
        delete(page, "you")
        model.gate.set()
        expect(page.locator(".voice")).to_have_text(["Speaker 1", "Speaker 2", ""])
    expect(lines(page)).to_have_text(["我想book a", "room", "好的，see"])


def test_a_script_is_chosen_switched_to_and_remembered(page, tmp_path):
    model = Loudness()
    model.capabilities = replace(model.capabilities, languages=("en", "hi"))
    hindi = segment("मुझे कल office जाना है", languages=("hi", "en"))
    with serving(model) as url:
        reopen(page, url, tmp_path, replace(SAVED, segments=(hindi,)))
        type_languages(page, "hi-Latn,en\n")
        expect(page.locator("#chosen li")).to_have_text(["Hindi (Latin)", "English"])
        page.get_by_text("More", exact=True).click()
        page.get_by_label("Script", exact=True).select_option("hi-Latn")
        page.get_by_label("Keywords:").click()
        page.keyboard.type("Ana")
        button(page, "Switch this transcript to that script").click()
        expect(lines(page)).to_have_text(["mujhe kal office jaana hai"])
        page.reload()
        expect(page.locator("#scripts")).to_have_value("hi-Latn")
        expect(page.locator("#keywords")).to_have_value("Ana")
    assert saved_transcript(page, tmp_path).words[0].native == "मुझे"


@pytest.mark.parametrize("name", ["../../secret.wav", "..", "a\0b", "话" * 200])
def test_the_name_of_the_audio_is_never_a_path_on_the_server(url, name):
    files = {"transcript": plait.render(SAVED, "json").encode(), "file": EXAMPLE.read_bytes()}
    for format in ("eaf", "html"):
        fields = {"format": format, "audio_name": name}
        answer = httpx.post(f"{url}/page/export", files=files, data=fields, timeout=60)
        assert "../" not in answer.raise_for_status().text
