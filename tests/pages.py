"""Use the page as a person does."""

from builders import EXAMPLE, segment, transcript
from playwright.sync_api import expect

import plait

SAVED = transcript(
    segment("我想book a room", start=1), segment("好的，see you", start=5), audio=EXAMPLE
)
expect.set_options(timeout=60_000)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def shown(page, word):
    return page.locator("#segments").get_by_text(word, exact=True)


def open_files(page, *paths):
    with page.expect_file_chooser() as chooser:
        button(page, "Open a file").click()
    chooser.value.set_files(paths)


def reopen(page, url, folder, saved=SAVED, audio=EXAMPLE):
    plait.save(saved, folder / "saved.json")
    page.goto(url)
    open_files(page, folder / "saved.json", audio)
    expect(page.locator(".word")).to_have_count(len(saved.words))


def download(page, name, folder):
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as started:
        page.locator(f"[data-format={name}]").click()
    started.value.save_as(path := folder / "downloads" / started.value.suggested_filename)
    return path


def lines(page):
    return page.locator("#segments p:not(.translation)")


def correct(page, word, text):
    shown(page, word).click()
    page.keyboard.press("Enter")
    page.keyboard.type(f"{text}\n")


def delete(page, word):
    word.click()
    page.keyboard.press("Delete")


def type_languages(page, text):
    page.get_by_label("Languages spoken").click()
    page.keyboard.type(text)


def wait_until_idle(page):
    expect(button(page, "Record")).to_be_enabled()


def saved_transcript(page, folder):
    return plait.load(download(page, "json", folder))


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    wait_until_idle(tab)
    return tab


def translate(page, language):
    wait_until_idle(page)
    page.get_by_label("Translate to").select_option(language)
    button(page, "Translate").click()
