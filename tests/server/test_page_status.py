"""When something is wrong, the page says what, and offers a way on."""

import re

import pytest
from builders import EXAMPLE, Loudness, silence, write_wav
from pages import button, correct, lines, open_files, press, reopen, wait_until_idle
from playwright.sync_api import expect
from servers import Gated, serving
from websockets.sync.client import connect

pytestmark = pytest.mark.browser

KEEP_MICROPHONE = """{
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wanted) => (window.microphone = await open(wanted));
}"""  # noqa: E501
LATER = "{ const now = Date.now; Date.now = () => now() + 20_000; }"


def status(page):
    return page.get_by_role("status")


def test_a_missing_or_wrong_key(page):
    with serving(Loudness(), key="sesame") as url:
        page.goto(url)
        expect(page.get_by_label(re.compile("API key"))).to_be_focused()
        press(page, "Escape")
        expect(page.get_by_role("alert")).to_contain_text("needs its API key")
        button(page, "Enter the key").click()
        page.keyboard.type("wrong\n")
        expect(page.get_by_role("dialog").get_by_text("That key is wrong")).to_be_visible()
        page.keyboard.type("sesame\n")
        button(page, "Record").click()
        expect(page.locator(".word").first).to_be_visible()
        page.close()


def test_a_full_server_and_then_an_unplugged_microphone(page):
    page.add_init_script(KEEP_MICROPHONE)
    with serving(Loudness(), streams=1) as url:
        page.goto(url)
        with connect(f"{url.replace('http', 'ws')}/v1/live?sample_rate=16000"):
            button(page, "Record").click()
            expect(status(page)).to_contain_text("The server is full. Still recording")
        expect(page.locator(".word").first).to_be_visible()
        page.evaluate("microphone.getTracks()[0].dispatchEvent(new Event('ended'))")
        expect(page.get_by_role("alert")).to_contain_text("microphone was disconnected")
        wait_until_idle(page)
        expect(button(page, "Record again")).to_be_visible()


def test_a_hung_server_and_then_a_full_queue(page):
    with serving(model := Gated(), queue=1) as url:
        page.goto(url)
        model.shut()
        button(page, "Record").click()
        while not model.entered:
            page.wait_for_timeout(50)
        button(page, "Stop").click()
        page.evaluate(LATER)
        expect(status(page)).to_contain_text("Finishing. No answer from the server")
        button(page, "Stop").click()
        button(page, "Transcribe the rest").click()
        expect(status(page)).to_contain_text("Transcribing")

        tab = page.context.new_page()
        tab.goto(url)
        open_files(tab, EXAMPLE)
        expect(status(tab)).to_have_text("The server is full. Trying again")
        model.gate.set()
        expect(tab.locator("#name")).to_have_value(EXAMPLE.name)
        expect(tab.locator("#facts")).not_to_contain_text("partial")


def test_full_storage_keeps_the_work_until_there_is_room(page, url, tmp_path):
    session = page.context.new_cdp_session(page)
    page.goto(f"{url}/health")
    session.send("Storage.overrideQuotaForOrigin", {"origin": url, "quotaSize": 1000})
    reopen(page, url, tmp_path)
    correct(page, "room", "table")
    expect(page.get_by_role("alert")).to_contain_text("storage is full")
    session.send("Storage.overrideQuotaForOrigin", {"origin": url})
    button(page, "Try again").click()
    page.wait_for_function(
        "() => !Object.keys(localStorage).some((key) => key.startsWith('unsaved'))"
    )
    page.reload()
    expect(lines(page).first).to_have_text("我想book a table")


def test_audio_of_another_length_is_doubted_and_can_be_replaced(page, url, tmp_path):
    reopen(page, url, tmp_path, audio=write_wav(tmp_path / "other.wav", silence(3)))
    expect(page.get_by_role("alert")).to_contain_text("may be the wrong audio")
    with page.expect_file_chooser() as chooser:
        button(page, "Choose other audio").click()
    chooser.value.set_files(EXAMPLE)
    page.wait_for_function("() => document.querySelector('audio').duration > 9")
    expect(page.locator("#alert")).to_be_hidden()
