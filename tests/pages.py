"""Use the page as a person does."""

import re
from dataclasses import replace

from builders import EXAMPLE, RATE, samples_of, segment, transcript
from playwright.sync_api import expect

import plait

SAVED = replace(
    transcript(segment("我想book a room", start=1), segment("好的，see you", start=5)),
    duration=len(samples_of(EXAMPLE)) / RATE,
    audio=EXAMPLE,
)
expect.set_options(timeout=60_000)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def shown(page, word):
    return page.locator("#segments .word").get_by_text(word, exact=True)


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
    return page.locator("#segments .text")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def caret_before(page, word):
    """`word` is a word's text, or its element."""
    word = shown(page, word) if isinstance(word, str) else word
    word.click(position={"x": 1, "y": 10})


def select(page, word):
    word = shown(page, word) if isinstance(word, str) else word
    caret_before(page, word)
    press(page, *["Shift+ArrowRight"] * len(word.text_content()))


def correct(page, word, text):
    select(page, word)
    page.keyboard.type(text)


def delete(page, word):
    select(page, word)
    press(page, "Delete")


def type_languages(page, text):
    page.get_by_label("Languages spoken").click()
    page.keyboard.type(text)


def wait_until_idle(page):
    expect(button(page, "Record")).to_be_enabled()
    expect(page.locator("#activity")).to_be_hidden()


def wait_until_aligned(page):
    expect(page.locator("#segments")).to_have_attribute("data-unaligned", "0")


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


def choose(page, menu, item):
    page.locator("summary", has_text=re.compile(f"^{menu}$")).click()
    page.locator(".menu[open] button", has_text=item).first.click()
