import zipfile
from dataclasses import replace

import pysubs2
import pytest
from builders import (
    EXAMPLE,
)
from pages import (
    SAVED,
    button,
    caret_before,
    choose,
    correct,
    download,
    lines,
    open_files,
    press,
    reopen,
    select,
    shown,
    type_languages,
    wait_until_aligned,
    wait_until_idle,
)
from playwright.sync_api import expect
from servers import serving

import plait
from plait.corpus.manifest import read_manifest
from plait.formats import Format

SCRIPT = "<script>document.title='ran'</script><img/src=x/onerror=alert(1)>"
pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def whisper_url(tiny):
    with serving(tiny) as url:
        yield url


@pytest.mark.model
def test_recording_shows_partials_then_words_and_survives_a_reload(page, whisper_url, tmp_path):
    page.goto(whisper_url)
    expect(button(page, "Record")).to_be_enabled()
    type_languages(page, "english, es")
    button(page, "Record").click()
    expect(page.locator("#partial p")).not_to_be_empty()
    expect(page.locator(".word[lang=es]").first).to_be_visible()
    button(page, "Stop").click()
    expect(button(page, "Record")).to_be_enabled()
    expect(page.locator("#legend span")).to_have_text(["English", "Spanish"])
    said = lines(page).all_inner_texts()
    assert "morning" in said[0]

    page.reload()
    expect(lines(page)).to_have_text(said)
    heard = plait.transcribe(download(page, "audio", tmp_path), model="tiny", languages="en,es")
    assert "morning" in heard.text
    assert heard.duration == pytest.approx(
        plait.load(download(page, "json", tmp_path)).duration, abs=0.01
    )


@pytest.mark.model
def test_a_dropped_file_is_transcribed_and_translated(page, whisper_url, tiny):
    page.goto(whisper_url)
    page.get_by_label("Translate to").select_option("English")
    make = """bytes => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], "talk.ogg"));
        return transfer;
    }"""
    transfer = page.evaluate_handle(make, list(EXAMPLE.read_bytes()))
    page.dispatch_event("body", "drop", {"dataTransfer": transfer})
    expected = plait.translate(plait.transcribe(EXAMPLE, model=tiny), "en", model=tiny).segments
    expect(lines(page)).to_have_text([segment.text for segment in expected])
    expect(page.locator(".translation")).to_have_text([s.translation for s in expected])
    wait_until_idle(page)
    expect(page.locator("#alert")).to_be_hidden()  # nothing was corrected


def test_corrections_survive_a_reload_and_reach_every_download(page, url, tmp_path):
    reopen(page, url, tmp_path)
    correct(page, "book", "look at")
    caret_before(page, "you")
    press(page, "Control+2")
    page.reload()
    expect(lines(page)).to_have_text(["我想look at a room", "好的，see you"])
    wait_until_aligned(page)

    corrected = plait.load(download(page, "json", tmp_path))
    assert corrected.words[-1].language == SAVED.languages[1] == "zh"
    assert corrected.words[:2] + corrected.words[4:-1] == SAVED.words[:2] + SAVED.words[3:-1]
    for format in Format:
        path = download(page, format, tmp_path)
        assert path.name == EXAMPLE.stem + format.extension
        if format not in (Format.DOCX, Format.EAF, Format.JSON):
            expected = plait.render(replace(corrected, audio=EXAMPLE), format)
            assert path.read_text("utf-8") == expected
    folder = tmp_path / "downloads"
    assert f'"./{EXAMPLE.name}"' in (folder / f"{EXAMPLE.stem}.eaf").read_text("utf-8")
    assert b"look" in zipfile.ZipFile(folder / f"{EXAMPLE.stem}.docx").read("word/document.xml")
    assert pysubs2.load(folder / f"{EXAMPLE.stem}.srt")[0].plaintext == "我想look at a room"
    zipfile.ZipFile(download(page, "corpus", tmp_path)).extractall(tmp_path)
    first, second = read_manifest(tmp_path / EXAMPLE.stem / "manifest.tsv", with_audio=True)
    assert (first.text, " ".join(first.tags)) == ("我 想 look at a room", "zh zh en en en en")
    assert (second.tags[-1], second.start) == ("zh", 4.9)
    assert first.path.read_bytes() == EXAMPLE.read_bytes()


def test_any_language_can_be_set_and_the_colours_stay_after_a_reload(page, url, tmp_path):
    reopen(page, url, tmp_path)
    correct(page, "book", "take")
    select(page, "room")
    choose(page, "Language", "Spanish")
    expect(shown(page, "room")).to_have_attribute("lang", "es")
    expect(page.locator("#legend span")).to_have_text(["English", "Chinese", "Spanish"])
    wait_until_aligned(page)
    classes = "words => words.map((word) => word.className.match(/l\\d/)[0])"
    before = page.locator(".word").evaluate_all(classes)
    page.reload()
    expect(lines(page).first).to_have_text("我想take a room")
    assert page.locator(".word").evaluate_all(classes) == before


def test_a_saved_transcript_alone_finds_its_audio_again(page, url, tmp_path):
    reopen(page, url, tmp_path)
    correct(page, "book", "take")
    open_files(page, download(page, "json", tmp_path))
    expect(button(page, "Undo")).to_be_disabled()
    page.get_by_text("Recordings", exact=True).click()
    expect(page.locator("#recordings li")).to_have_count(2)
    page.keyboard.press("Escape")
    assert download(page, "audio", tmp_path).read_bytes() == EXAMPLE.read_bytes()


def test_markup_is_shown_as_text(page, url, tmp_path):
    word = replace(SAVED.words[0], text=SCRIPT, language='"><b>')
    hostile = replace(
        SAVED,
        segments=(plait.Segment((word,), speaker=SCRIPT, translation=SCRIPT),),
        notices=(plait.Notice(0, 1, SCRIPT),),
    )
    reopen(page, url, tmp_path, hostile)
    expect(page.locator("#segments p")).to_have_text([SCRIPT, SCRIPT])
    expect(page.locator("#notices")).to_contain_text(SCRIPT)
    expect(page.locator(".voice")).to_have_text(SCRIPT)
    assert not page.locator("main script, main img, main b:not(.voice)").count()


def test_a_file_that_is_not_audio_leaves_what_was_open(page, url, tmp_path):
    reopen(page, url, tmp_path)
    (tmp_path / "notes.mp3").write_text("not audio")
    open_files(page, tmp_path / "notes.mp3")
    expect(page.get_by_role("alert")).to_contain_text("notes.mp3: cannot be read as audio")
    expect(page.locator(".word")).to_have_count(len(SAVED.words))
