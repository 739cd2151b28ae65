"""The transcript is edited as text is anywhere else."""

from dataclasses import replace

import pytest
from builders import segment, transcript
from pages import (
    SAVED,
    button,
    caret_before,
    choose,
    correct,
    lines,
    press,
    reopen,
    saved_transcript,
    select,
    shown,
    wait_until_aligned,
)
from playwright.sync_api import expect

import plait

pytestmark = pytest.mark.browser

TEXTS = [segment.text for segment in SAVED.segments]


def with_segments(*segments, **fields):
    return replace(SAVED, segments=segments, **fields)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def selected_text(page):
    return page.evaluate("getSelection().toString()")


def test_sentences_are_split_joined_and_added_and_all_of_it_is_undone(page, url, tmp_path):
    reopen(page, url, tmp_path)
    caret_before(page, "a")
    press(page, "Enter")
    expect(lines(page)).to_have_text(["我想book", "a room", "好的，see you"])
    press(page, "End", "Delete")
    expect(lines(page)).to_have_text(["我想book", "a room好的，see you"])
    assert saved_transcript(page, tmp_path).words == SAVED.words

    page.get_by_label("Position").focus()
    press(page, "Home", "F2", "F2", "F2", "Alt+Enter")
    page.keyboard.type("thank you")
    wait_until_aligned(page)
    added = saved_transcript(page, tmp_path).segments[-1]
    assert (added.text, added.start, added.words[0].language) == ("thank you", 9, "en")

    while button(page, "Undo").is_enabled():
        press(page, "Control+z")
    expect(lines(page)).to_have_text(TEXTS)
    press(page, "Control+Shift+z")
    expect(lines(page)).to_have_count(3)
    press(page, "Backspace")
    page.reload()
    assert saved_transcript(page, tmp_path).segments == SAVED.segments


def test_the_caret_and_a_selection_go_from_one_sentence_into_the_next(page, url, tmp_path):
    reopen(page, url, tmp_path)
    caret_before(page, "room")
    press(page, "End", "ArrowRight", "x", "Home", "ArrowUp", "y", "Control+End", "z")
    expect(lines(page)).to_have_text(["y我想book a room", "x好的，see youz"])

    first, last = (shown(page, word).bounding_box() for word in ("a", "see"))
    page.mouse.move(first["x"] + 1, first["y"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 1, last["y"] + last["height"] / 2, steps=6)
    page.mouse.up()
    press(page, "Control+c")
    assert clipboard(page) == "a room\nx好的，see"

    caret_before(page, "room")
    press(page, "Shift+End", "Shift+ArrowRight", "Shift+ArrowRight", "Control+x")
    expect(lines(page)).to_have_text(["y我想book a", "好的，see youz"])
    press(page, "Control+v", "!")
    expect(lines(page)).to_have_text(["y我想book a room x!", "好的，see youz"])


def test_an_input_method_is_not_interrupted_and_its_words_get_their_language(page, url, tmp_path):
    reopen(page, url, tmp_path)
    correct(page, "book", "take")
    select(page, "room")
    session = page.context.new_cdp_session(page)
    for text in ("f", "fang", "fang jian"):
        session.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1}
        )
    wait_until_aligned(page)  # which answers in the middle of the composition
    session.send("Input.insertText", {"text": "房间"})
    wait_until_aligned(page)
    expect(lines(page).first).to_have_text("我想take a 房间")
    word = saved_transcript(page, tmp_path).segments[0].words[-1]
    assert (word.text, word.language, word.confidence) == ("房间", "zh", 1)


def test_a_sentence_has_the_direction_of_its_matrix_language(page, url, tmp_path):
    texts = ["Meeting کل صبح ہے", "We call that a رشتہ at home", "شکریہ"]
    segments = (segment(text, 3 * n, languages=("ur", "en")) for n, text in enumerate(texts))
    reopen(page, url, tmp_path, with_segments(*segments))
    assert [line.get_attribute("dir") for line in lines(page).all()] == ["rtl", "ltr", "rtl"]
    assert shown(page, "Meeting").bounding_box()["x"] > shown(page, "کل").bounding_box()["x"]
    shown(page, "صبح").click()
    press(page, "End")
    page.keyboard.type(" نا")
    press(page, "ArrowLeft", "A")
    expect(lines(page)).to_have_text([f"{texts[0]} نا", f"A{texts[1]}", texts[2]])


def test_with_no_server_an_edit_is_kept_and_is_aligned_later(page, url, tmp_path):
    reopen(page, url, tmp_path)
    page.route("**/realign", lambda route: route.abort())
    correct(page, "room", "房间 ok")
    expect(page.locator("#aligning")).to_contain_text("no connection")
    words = saved_transcript(page, tmp_path).segments[0].words
    assert words[:4] == SAVED.words[:4]
    assert [(w.text, w.language) for w in words[4:]] == [("房间", "zh"), ("ok", "en")]
    assert SAVED.words[4].start == words[4].start < words[5].start < words[5].end < 5
    page.unroute("**/realign")
    page.reload()
    expect(lines(page).first).to_have_text("我想book a 房间 ok")
    wait_until_aligned(page)


def test_find_and_replace(page, url, tmp_path):
    texts = ["Anna met anna.", "Hannah and ANNA (1+1)"]
    reopen(page, url, tmp_path, with_segments(segment(texts[0], 1), segment(texts[1], 5)))
    press(page, "Control+h")
    page.keyboard.type("anna")
    expect(page.locator("#matches")).to_have_text("1 of 4")
    page.get_by_label("Whole words").check()
    page.get_by_label("Replace with").click()
    page.keyboard.type("Ana $&\n")
    expect(lines(page).first).to_have_text("Ana $& met anna.")
    expect(page.locator("#matches")).to_have_text("1 of 2")
    button(page, "Replace all").click()
    expect(lines(page)).to_have_text(["Ana $& met Ana $&.", "Hannah and Ana $& (1+1)"])
    press(page, "Escape", "Control+z", "Control+z")
    expect(lines(page)).to_have_text(texts)


def test_f8_goes_through_doubtful_words_and_notices(page, url, tmp_path):
    first, second = (
        plait.Segment(
            tuple(replace(w, confidence=0.2) if w.text in ("a", "you") else w for w in s.words)
        )
        for s in SAVED.segments
    )
    notice = plait.Notice(3, 4, "got no words", plait.NoticeKind.UNTRANSCRIBED_SPEECH)
    reopen(page, url, tmp_path, with_segments(first, second, notices=(notice,)))
    press(page, "F8")
    assert selected_text(page) == "a"
    page.keyboard.type("the")
    press(page, "F8")
    expect(page.locator("#doubt")).to_have_text("0:03–0:04: got no words")
    press(page, "F8")
    assert selected_text(page) == "you"
    press(page, "F9")
    expect(page.locator(".doubtful")).to_have_count(0)
    button(page, "Type it").click()
    page.keyboard.type("yes")
    button(page, "Dismiss the notice at 0:03").click()
    saved = saved_transcript(page, tmp_path)
    assert [s.text for s in saved.segments] == ["我想book the room", "yes", "好的，see you"]
    assert (saved.segments[1].start, saved.notices) == (3, ())


def test_speakers_are_assigned_renamed_and_merged(page, url, tmp_path):
    texts = {"Ana": "我想book a", "Ben": "see you", "Cy": "好的"}
    segments = (replace(segment(t, 3 * n), speaker=s) for n, (s, t) in enumerate(texts.items()))
    reopen(page, url, tmp_path, with_segments(*segments))
    expect(page.locator("#speakers .shares").first).to_have_text("Chinese 50%English 50%")
    page.get_by_label("Name of speaker 3").click()
    press(page, "Control+a")
    page.keyboard.type("Ana\n")
    expect(page.locator("#speakers input")).to_have_count(2)
    caret_before(page, "see")
    choose(page, "Speaker", "A new speaker")
    expect(page.locator(".voice")).to_have_text(["Ana", "Speaker 3", "Ana"])
    press(page, "ArrowDown", "Control+Shift+2")
    expect(page.get_by_label("Name of speaker 2")).to_have_value("Speaker 3")
    page.get_by_label("Name of speaker 2").click()
    press(page, "Control+a")
    page.keyboard.type("Bo\n")
    assert [s.speaker for s in saved_transcript(page, tmp_path).segments] == ["Ana", "Bo", "Bo"]


def test_the_player_is_driven_while_typing_and_the_text_follows_it(page, url, tmp_path):
    segments = (segment(f"line{n}", n / 10, pace=0.1) for n in range(95))
    reopen(page, url, tmp_path, replace(transcript(*segments), duration=SAVED.duration))
    caret_before(page, "line0")
    # The click plays the word. Until that ends, a skip would play on and Escape would pause.
    page.wait_for_function(
        "() => { const audio = document.querySelector('audio');"
        " return audio.played.length > 0 && audio.paused }"
    )
    press(page, "F3", "F3", "F2", "Escape")
    expect(button(page, "Pause")).to_be_visible()
    assert page.evaluate("document.querySelector('audio').playbackRate") == 0.5
    expect(shown(page, "line0")).not_to_be_in_viewport()
    expect(page.locator(".playing")).to_be_in_viewport()
    page.mouse.wheel(0, -10_000)
    expect(button(page, "Follow the speech")).to_be_visible()
    page.wait_for_timeout(300)
    assert page.evaluate("scrollY") == 0
    button(page, "Follow the speech").click()
    expect(page.locator(".playing")).to_be_in_viewport()

    press(page, "Escape")
    caret_before(page, "line70")
    page.wait_for_function("() => document.querySelector('audio').paused")
    page.reload()
    expect(shown(page, "line70")).to_be_in_viewport()
    expect(page.locator("#clock")).to_have_text("0:06")
    expect(page.get_by_label("Speed")).to_have_value("0.5")
    press(page, "x")
    expect(shown(page, "xline70")).to_be_visible()
