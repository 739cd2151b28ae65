import json

import pytest
from pages import download, lines, reopen, select, wait_until_aligned
from playwright.sync_api import expect

from plait.types.transcript import Segment, Transcript, Word

pytestmark = pytest.mark.browser


def test_thai_keeps_its_spaces_through_a_correction(page, url, tmp_path):
    words = tuple(
        Word(text, n, n + 1, "th", 1, attached=n == 1) for n, text in enumerate(["ฉัน", "ชอบ", "กิน"])
    )
    reopen(page, url, tmp_path, Transcript(3, (Segment(words),)))
    expect(lines(page)).to_have_text(["ฉันชอบ กิน"])
    select(page, "ชอบ")
    page.keyboard.insert_text("อยาก")
    expect(lines(page)).to_have_text(["ฉันอยาก กิน"])
    assert json.loads(download(page, "json", tmp_path).read_bytes())["text"] == "ฉันอยาก กิน"
    wait_until_aligned(page)
    expect(page.locator(".word")).to_have_text(["ฉัน", "อยาก", "กิน"])
