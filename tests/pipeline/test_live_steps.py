"""Speech without a pause, from a script, through a recognizer with Whisper's faults."""

import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from builders import RATE, Loudness

import plait
from plait import Notice, Word
from plait.audio.speech import FRAME, FRAME_SECONDS, Frame, SpeechDetector
from plait.cli.captions import Captions
from plait.engines import Recognition
from plait.pipeline.live.join import words_after
from plait.pipeline.scripts import in_scripts
from plait.types.transcript import NoticeKind, text_of

VOCABULARY = ["a", "the", "to", "we", "meet", "after", "lunch", "tomorrow", "budget", "review"]


@pytest.fixture(autouse=True)
def _any_sound_is_speech(monkeypatch):
    monkeypatch.setattr(SpeechDetector, "_judge", lambda _, frame: Frame(frame, bool(frame[0])))


def clock(seconds):
    """Sound from which a recognizer can tell the time: each frame holds its own number."""
    numbers = np.arange(1, seconds / FRAME_SECONDS + 1, dtype=np.float32)
    return np.repeat(numbers / 2**14, FRAME)


def time_of(samples):
    return (round(float(samples[0]) * 2**14) - 1) * FRAME_SECONDS


def script(seed, count=60, sentence=12):
    dice, words, time = random.Random(seed), [], 0.0
    for number in range(1, count + 1):
        text = dice.choice(VOCABULARY) + "." * (number % sentence == 0)
        words.append(Word(text, time, time := time + 0.15 + 0.05 * len(text), "en", 1.0))
    return words


class Scripted(Loudness):
    """Times are a little off, and a word that the window cuts is garbled or left out."""

    def __init__(self, said):
        self.said, self.batches = said, []

    def recognize_one(self, speech, hints):
        start = time_of(speech.samples)
        end = start + speech.duration
        dice, words = random.Random(end), []
        for word in self.said:
            is_whole = start <= word.start + 1e-6 and word.end <= end
            if is_whole or (word.end > start and word.start < end and dice.random() < 0.5):
                first = words[-1].end if words else max(0, word.start - start)
                last = word.end - start + dice.uniform(-0.15, 0.15)
                first, last = max(first, word.start - start - 0.2), min(last, speech.duration)
                text = word.text if is_whole else "garbled"
                words.append(replace(word, text=text, start=first, end=max(first, last)))
        return Recognition.of(tuple(words))


def play(model, piece=RATE // 4, **settings):
    """The transcript, and each update with the time in the audio at which it came."""
    live, sound = plait.live(model=model, **settings), clock(model.said[-1].end + 0.1)
    updates = []
    for first in range(0, len(sound), piece):
        live.feed(sound[first : first + piece])
        updates += [(live.seconds, update) for update in live.poll()]
    live.close()
    updates += [(live.seconds, update) for update in live]
    return live.transcript, updates


def final_words(updates):
    return [(at, word) for at, update in updates for part in update.final for word in part.words]


def texts(words):
    return [word.text for word in words]


@pytest.mark.parametrize("seed", range(8))
def test_words_are_final_within_seconds_and_none_is_lost_or_doubled(seed):
    said = script(seed)
    transcript, updates = play(Scripted(said))
    finals = final_words(updates)
    assert tuple(word for _, word in finals) == transcript.words
    assert texts(transcript.words) == texts(said)
    assert not transcript.notices
    assert all(one.end <= other.start for one, other in pairwise(transcript.words))
    assert [len(segment.words) for segment in transcript.segments] == [12] * 5
    delays = [at - word.end for (at, _), word in zip(finals, said, strict=True)]
    assert np.percentile(delays, 90) < 2.25
    assert max(delays) < 3.3


def test_final_words_depend_on_neither_pieces_nor_batches():
    class Batching(Scripted):
        capabilities = replace(Loudness.capabilities, batch_size=4)

        def recognize(self, batch):
            self.batches.append(len(batch))
            return [self.recognize_one(*pair) for pair in batch]

    runs = [play(model := Batching(script(0)), piece) for piece in (1001, 3 * RATE, 60 * RATE)]
    finals = [[update.final for _, update in updates if update.final] for _, updates in runs]
    assert finals[0] == finals[1] == finals[2]
    assert runs[0][0] == runs[1][0] == runs[2][0]
    assert model.batches[1:5] == [1, 4, 1, 4]  # after the warm-up


def test_a_word_that_only_one_window_recognises_does_not_become_final():
    class Erring(Scripted):
        def recognize_one(self, speech, hints):
            words = super().recognize_one(speech, hints).words
            if 3.5 < speech.duration < 4.5:
                words = [replace(w, text="wrong") if w.end > 2.1 else w for w in words]
            return Recognition.of(tuple(words))

    assert texts(play(Erring(said := script(0, 24)))[0].words) == texts(said)


def test_windows_that_never_agree_hold_no_word_past_the_deadline():
    class Fickle(Scripted):
        def recognize_one(self, speech, hints):
            mark = round(time_of(speech.samples) + speech.duration) % 2
            words = super().recognize_one(speech, hints).words
            return Recognition.of(tuple(replace(w, text=f"{w.text}{mark}") for w in words))

    finals = final_words(play(Fickle(said := script(0, 24, sentence=99)))[1])
    assert [word.text[:-1] for _, word in finals] == texts(said)
    assert 2.5 < max(at - word.end for at, word in finals) < 3.3


def test_captions_print_whole_sentences(capsys):
    transcript, updates = play(Scripted(script(1)))
    assert sum(update.mid_sentence for _, update in updates if update.final) > 10
    with Captions((), prints=True, translates=False) as captions:
        for _, update in updates:
            captions.show(update)
    assert capsys.readouterr().out == plait.render(transcript, "txt")


def test_each_translation_is_of_one_final_segment_which_is_a_sentence_with_its_sound(monkeypatch):
    sounds = []

    class Translator:
        target = "es"

        def translate(self, segment, samples):
            sounds.extend([time_of(samples), time_of(samples[-FRAME:])])
            return segment.text.upper()

    monkeypatch.setattr("plait.pipeline.translators.Translators.to", lambda *_: Translator())
    said = script(2, sentence=30)
    transcript, updates = play(Scripted(said), translate_to="es")
    finals = [segment for _, update in updates for segment in update.final]
    assert tuple(finals) == play(Scripted(said))[0].segments
    assert [segment.translation for segment in transcript.segments] == [
        segment.text.upper() for segment in finals
    ]
    assert sounds == pytest.approx([t for s in finals for t in (s.start, s.end)], abs=0.15)
    assert max(len(update.partial) for _, update in updates) >= 28
    assert not any(update.mid_sentence for _, update in updates)


def test_a_sentence_without_an_end_is_cut_to_what_a_translator_takes():
    transcript, _ = play(Scripted(script(3, 100, sentence=999)))
    assert all(14 < segment.end - segment.start < 15.3 for segment in transcript.segments[:-1])
    assert len(transcript.segments) == 3


def test_a_notice_that_many_windows_give_is_recorded_once():
    class Noticing(Scripted):
        def recognize_one(self, speech, hints):
            start = time_of(speech.samples)
            first, last = max(0, 6 - start), min(speech.duration, 14 - start)
            notices = (Notice(first, last, "odd", NoticeKind.LOW_CONFIDENCE),) * (first < last)
            return replace(super().recognize_one(speech, hints), notices=notices)

    [notice] = play(Noticing(script(4)))[0].notices
    assert (notice.start, notice.end) == pytest.approx((6, 14), abs=0.5)


def test_speech_that_no_window_has_words_for_gets_one_notice():
    said = script(5)
    [notice] = play(Scripted(said[:12] + said[36:]))[0].notices
    assert notice.kind == NoticeKind.UNTRANSCRIBED_SPEECH
    assert (notice.start, notice.end) == pytest.approx((said[12].start, said[35].end), abs=0.65)


def timed(text, start=0.0):
    """Words of a fifth of a second for each character."""
    words = []
    for piece in text.split():
        words.append(Word(piece, start, start := start + 0.2 * len(piece), "zh", 1.0))
    return words


@pytest.mark.parametrize(
    ("final", "hypothesis", "rest"),
    [
        ("我们 明天", "我们 明 天下午 开会", "下午开会"),
        ("我们 明天", "我们 名天 下午", "下午"),
        ("is any one", "Is anyone, here", "here"),
        ("no no", "no no no yes", "no yes"),
        ("we meet", "we meet", ""),
    ],
)
@pytest.mark.parametrize("shift", [-0.15, 0, 0.15])
def test_a_join_is_found_however_the_words_are_divided_or_spelled(final, hypothesis, rest, shift):
    assert text_of(words_after(timed(final, 1), timed(hypothesis, 1 + shift))) == rest


def test_romanised_words_have_a_capital_only_where_a_sentence_starts():
    hindi = ["का", "यह", "तो", "हम", "मिलें", "बाद", "खाना", "परसों", "खर्चा", "देखना"]
    letters = dict(zip(VOCABULARY, hindi, strict=True))
    said = [
        replace(w, text=letters[w.text.strip(".")] + "।" * ("." in w.text), language="hi")
        for w in script(1, count=30)
    ]
    native, _ = play(Scripted(said))
    latin, updates = play(Scripted(said), scripts="hi-Latn")
    assert [len(part.words) for part in latin.segments] == [len(p.words) for p in native.segments]
    # The first word is final before any punctuation shows that this model writes sentences.
    assert latin.words[1:] == in_scripts(native, "hi-Latn").words[1:]
    assert [index for index, word in enumerate(latin.words) if word.text.istitle()] == [12, 24]
    assert all(word.text.isascii() for _, update in updates for word in update.partial)
