import json
from pathlib import Path

import numpy as np
import pytest
from builders import EXAMPLE, RATE, samples_of, segment, transcript

import plait
from plait.corpus.manifest import read_manifest
from plait.pipeline.forced import untimed_words

SAID = (
    "Good morning everyone, and thank you for coming. Hoy vamos a hablar del nuevo proyecto. "
    "Please ask questions at any time. Muchas gracias a todos."
)


@pytest.mark.model
def test_command_keeps_the_text_and_times_it(cli):
    Path("a.txt").write_text("\ufeff[music]\r\n" + SAID.replace(". ", ".\r\n"), encoding="utf-8")
    found = json.loads(cli("align", EXAMPLE, "a.txt", "-l", "es,en", "-m", "tiny").out)
    assert found["text"] == SAID
    starts = {word["text"]: word["start"] for s in found["segments"] for word in s["words"]}
    assert [starts[word] for word in ("Good", "Hoy")] == pytest.approx([0.05, 3.46], abs=0.25)


def test_a_long_recording_keeps_its_place(tiny):
    once = samples_of(EXAMPLE)
    found = plait.align(np.tile(once, 5), " ".join([SAID] * 5), languages="es,en", model=tiny)
    assert found.text == " ".join([SAID] * 5)
    starts = [word.start for word in found.words if word.text == "morning"]
    assert np.diff(starts) == pytest.approx(len(once) / RATE, abs=0.25)


def test_a_long_recording_keeps_its_place_in_a_language_that_the_model_cannot_write(data, small):
    clips = read_manifest(data / "ml-en/dev.tsv")[:5]
    sounds, text = [samples_of(clip.path) for clip in clips], " ".join(c.text for c in clips)
    words = plait.align(np.concatenate(sounds), text, languages="ml,en", model=small).words
    edges = np.cumsum([*map(len, sounds)]) / RATE
    found = np.searchsorted(edges, [(word.start + word.end) / 2 for word in words])
    true = [n for n, clip in enumerate(clips) for _ in untimed_words(clip.text, clip.languages)]
    assert np.mean(found == true) > 0.8


def test_text_that_was_not_said_is_reported(small):
    assert not plait.align(EXAMPLE, SAID, languages="es,en", model=small).notices
    found = plait.align(
        EXAMPLE, "Purple elephants rarely compile tax returns.", languages="en", model=small
    )
    assert plait.NoticeKind.TEXT_MISMATCH in {notice.kind for notice in found.notices}


@pytest.mark.parametrize(
    ("text", "notice"),
    [(SAID[: SAID.index("Please")], "no words for this speech"), (f"{SAID} " * 10, "more words")],
    ids=["half", "tenfold"],
)
def test_too_little_or_too_much_text_is_reported(tiny, text, notice):
    notices = plait.align(EXAMPLE, text, languages="es,en", model=tiny).notices
    assert any(notice in each.message for each in notices)


def test_words_between_angle_brackets_on_different_lines_are_kept():
    words = untimed_words("I <3 you\nall of you\n>> thanks <unk>", ("en",))
    assert [word.text for word in words] == ["I", "<3", "you", "all", "of", "you>>", "thanks"]


@pytest.mark.parametrize("kind", ["eaf", "textgrid", "srt", "vtt", "json", "html"])
def test_markup_is_not_taken_for_the_text(cli, kind):
    plait.save(transcript(segment("Good morning")), "text", kind)
    result = cli("align", EXAMPLE, "text", "-l", "en")
    assert (result.status, result.err.startswith("plait: text: is ")) == (1, True)


@pytest.mark.parametrize("pair", ["zh-en", "hi-en"])
def test_real_words_fall_in_the_true_spans_of_their_language(data, small, pair):
    clip = read_manifest(data / f"alternating/{pair}-dev-nopause.tsv")[0]
    words = plait.align(clip.path, clip.text, languages=clip.languages, model=small).words
    inside = [
        any(
            s.language == w.language and s.start - 0.2 <= w.start and w.end <= s.end + 0.2
            for s in clip.spans
        )
        for w in words
    ]
    assert np.mean(inside) > 0.95
