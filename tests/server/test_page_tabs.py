"""One tab owns a recording, and no order of reloads, tabs and restarts loses a correction."""

import random
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
from builders import EXAMPLE, Loudness, samples_of, write_wav
from pages import (
    another_tab,
    button,
    caret_before,
    correct,
    lines,
    open_files,
    press,
    reopen,
    saved_transcript,
    wait_until_aligned,
    wait_until_idle,
)
from playwright.sync_api import expect
from servers import Gated, serving

import plait

pytestmark = pytest.mark.browser

STORED = """async () => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open("plait"));
    const names = [...database.objectStoreNames];
    return Promise.all(names.map((name) => result(database.transaction(name).objectStore(name).count())));
}"""  # noqa: E501
NEVER_COMMITS = """() => {
    IDBDatabase.prototype.transaction = () => ({ objectStore: () => ({ put() {} }), commit() {} });
}"""
# As on a page that another machine serves over HTTP.
NO_LOCKS = "delete Navigator.prototype.locks"


def take_over(tab):
    button(tab, "Edit here").click()
    expect(tab.locator("#elsewhere")).to_be_hidden()


def ask_to_delete(tab):
    tab.once("dialog", lambda dialog: dialog.accept())
    tab.get_by_text("Recordings", exact=True).click()
    tab.locator("#recordings [aria-label^=Delete]").click()


@pytest.mark.parametrize("has_locks", [True, False])
def test_a_second_tab_follows_until_it_takes_over(page, url, tmp_path, has_locks):
    if not has_locks:
        page.context.add_init_script(NO_LOCKS)
    reopen(page, url, tmp_path)
    tab = another_tab(page)
    expect(tab.locator("#elsewhere")).to_contain_text("open in another tab")
    correct(tab, "see", "lost")
    correct(page, "room", "table")
    expect(lines(tab)).to_have_text(["我想book a table", "好的，see you"])
    take_over(tab)
    expect(page.locator("#elsewhere")).to_be_visible()
    correct(tab, "book", "take")
    expect(lines(page).first).to_have_text("我想take a table")

    ask_to_delete(page)
    expect(tab.get_by_role("alert")).to_contain_text("deleted in another tab")
    assert page.evaluate(STORED) == [0, 0, 0]


def test_a_tab_that_records_keeps_its_recording_and_the_corrections_to_it(page, url, tmp_path):
    page.goto(url)
    button(page, "Record").click()
    words = page.locator(".word")
    correct(page, words.first, "mine")
    tab = another_tab(page)
    ask_to_delete(tab)
    expect(tab.get_by_role("alert")).to_contain_text("Another tab is still working")
    expect(words.nth(words.count())).to_be_visible()
    button(page, "Stop").click()
    wait_until_idle(page)
    wait_until_aligned(page)
    take_over(tab)
    expect(tab.locator(".word").first).to_have_text("mine")
    expect(button(tab, "Transcribe the rest")).to_be_hidden()
    assert saved_transcript(tab, tmp_path) == saved_transcript(page, tmp_path)


def test_a_correction_survives_closing_the_tab_at_once_and_is_applied_once(page, url, tmp_path):
    reopen(page, url, tmp_path)
    tab = another_tab(page)
    take_over(tab)
    tab.evaluate(NEVER_COMMITS)
    correct(tab, "room", "table")
    tab.close()
    page.add_init_script("Storage.prototype.removeItem = () => {}")
    page.reload()
    correct(page, "table", "chair")
    page.reload()
    expect(lines(page).first).to_have_text("我想book a chair")


def test_files_queue_and_others_can_be_opened_and_renamed_meanwhile(page, tmp_path):
    files = [write_wav(tmp_path / f"{name}.wav", samples_of(EXAMPLE)) for name in ("one", "two")]
    with serving(model := Gated()) as url:
        reopen(page, url, tmp_path)
        model.shut()
        open_files(page, *files)
        expect(page.locator("#queue")).to_contain_text("Waiting for the files before it")
        page.get_by_text("Recordings", exact=True).click()
        expect(page.locator("#recordings small").first).to_contain_text("unfinished")
        page.locator("#recordings").get_by_text(EXAMPLE.name).click()
        expect(page.locator("#queue .link")).to_have_text(["one.wav", "two.wav"])
        correct(page, "room", "table")
        page.get_by_label("Name of the recording").click()
        press(page, "Control+a")
        page.keyboard.type("Ana, 3/4")
        model.gate.set()
        expect(page.locator("#queue")).to_be_hidden()
        page.reload()
        assert saved_transcript(page, tmp_path).audio.name == "Ana, 3-4.ogg"
        page.get_by_text("Recordings", exact=True).click()
        expect(page.locator("#recordings span")).to_have_count(3)
        page.locator("#recordings").get_by_text("two.wav").click()
        expect(page.locator(".word")).to_have_text(
            [word.text for word in plait.transcribe(files[1], model=Loudness()).words]
        )


def test_no_sequence_of_mishaps_loses_a_correction_or_invents_a_word(page, tmp_path):
    """The file is transcribed bit by bit meanwhile, and each mishap follows a key at once."""
    samples = samples_of(EXAMPLE)
    audio = write_wav(tmp_path / "long.wav", np.concatenate([samples / n for n in (1, 2, 3)]))
    whole = plait.transcribe(audio, model=Loudness())
    chance, model, typed = random.Random(1), Gated(), []
    mishaps = ["reload", "second tab", "closed tab", "restart"] * 2
    chance.shuffle(mishaps)
    with ExitStack() as server:
        url = server.enter_context(serving(model))
        model.shut(after=1)
        page.goto(url)
        open_files(page, audio)
        for number, mishap in enumerate(mishaps):
            expect(page.locator(".word").first).to_be_visible()
            line = lines(page).nth(chance.randrange(lines(page).count()))
            caret_before(page, line.locator(".word").first)
            typed.append(f"fix{'abcdefgh'[number]}")
            page.keyboard.type(f"{typed[-1]} " + chance.choice(["", "\n"]))
            page = suffer(mishap, page, model, server, url)
            model.shut(after=1)
            if button(page, "Transcribe the rest").is_visible():
                button(page, "Transcribe the rest").click()
        model.gate.set()
        expect(page.locator("#facts")).not_to_contain_text("partial")
        wait_until_aligned(page)
        words = saved_transcript(page, tmp_path).words
    assert sorted(word.text for word in words if word.text.startswith("fix")) == typed
    ends = [word.end for word in words if not word.text.startswith("fix")]
    assert ends == pytest.approx([word.end for word in whole.words], abs=0.15)


def suffer(mishap, page, model, server, url):
    """Returns the tab that owns the recording afterwards."""
    if mishap == "restart":
        model.gate.set()
        server.close()
        server.enter_context(serving(model, port=httpx.URL(url).port))
    elif mishap == "reload":
        page.reload()
    elif mishap == "closed tab":
        context = page.context
        page.close()
        (page := context.new_page()).goto(url)
    else:
        owner, page = page, another_tab(page)
        owner.evaluate("document.querySelector('#stop').click()")  # the job may have just ended
        wait_until_idle(owner)
        take_over(page)
    expect(button(page, "Record")).to_be_enabled()
    if button(page, "Edit here").is_visible():  # an older tab was quicker to take it
        take_over(page)
    return page
