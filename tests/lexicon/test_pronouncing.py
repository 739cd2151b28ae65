import random
import subprocess
from unicodedata import normalize

import pytest
import regex
import wordfreq
from builders import program
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from plait.errors import FileError
from plait.lexicon import EntrySource, symbol_of
from plait.lexicon.g2p import cmudict, pronounce
from plait.lexicon.notations import from_arpabet, from_ipa, from_pinyin
from plait.lexicon.rewrite_rules import built_in, find_accent, read_rules


def transcription(word, language):
    return " ".join(map(symbol_of, pronounce(word, language)[0].phones))


def error_rate(pairs):
    return sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(b) for _, b in pairs)


@pytest.mark.parametrize(
    ("language", "word", "sounds"),
    [
        ("es", "guerra", "ɡ e r a"),
        ("es", "ciudad", "s j u d a d"),
        ("es", "pingüino", "p i n ɡ w i n o"),
        ("qu", "allilla", "a ʎ i ʎ a"),
        ("qu", "ñukanchik", "ɲ u k a n tʃ i k"),
        ("zu", "ukudla", "u k u ɮ a"),
        ("zu", "iqanda", "i ǃ a n d a"),
        ("hi", "समझना", "s ə m ə dʒʱ n aː"),
        ("hi", "कमल", "k ə m ə l"),
        ("hi", "में", "m ẽː"),
        ("mr", "ज्ञान", "d n j aː n"),
        ("zh", "银行", "in2 x aŋ2"),
        ("zh", "行走", "ɕ iŋ2 ts ou3"),
        ("zh", "是", "ʂ ɨ4"),
        ("en", "meeting", "m i t ɪ ŋ"),
        ("en", "podcasted", "p ɔ d k æ s t ɪ d"),
        ("ml", "ഒരു", "ഒ ര ു"),
    ],
)
def test_words(language, word, sounds):
    assert transcription(word, language) == sounds


def test_what_has_no_pronunciation():
    assert pronounce("15", "es") == pronounce("mp3", "en") == pronounce("book", "zh") == []
    assert pronounce("abc", "sw")[0].source == EntrySource.LETTERS


@pytest.mark.parametrize(
    ("language", "voice", "alike"),
    [
        ("es", "es-419", "βb ðd ɣɡ ɛe ɔo ɪi ʊu ji wu ʝi ŋn"),
        ("hi", "hi", "ʌə ɦh ʱʰ ɪi ʊu rɾ wʋ ʂʃ ŋn ɲn ɽɾ"),
    ],
    ids=["es", "hi"],
)
def test_rules_agree_with_espeak(language, voice, alike):
    """On common words, with the sounds that the two write differently taken as one."""
    letters = r"\p{Devanagari}{3,}" if language == "hi" else r"[a-zñáéíóú]{3,}"
    words = [w for w in wordfreq.top_n_list(language, 600) if regex.fullmatch(letters, w)]
    command = [program("espeak-ng"), "-q", "--ipa", "-v", voice]
    lines = subprocess.check_output(command, input=".\n\n".join(words), text=True).split()
    table = str.maketrans(dict(alike.split()) | {"c": "tʃ", "ɟ": "dʒ"} | dict.fromkeys(" ˈˌː."))
    pairs = [
        [normalize("NFD", ipa).translate(table) for ipa in (transcription(word, language), line)]
        for word, line in zip(words, lines, strict=True)
    ]
    assert error_rate(pairs) < 0.05


def test_english_rules_come_near_cmudict():
    words = random.Random(0).sample([w for w in cmudict() if w.isalpha()], 1000)
    assert error_rate([(built_in("en").pronounce(w), cmudict()[w][0]) for w in words]) < 0.27


def test_every_syllable_that_pypinyin_knows_has_sounds():
    from pypinyin.pinyin_dict import pinyin_dict

    syllables = {pinyin for readings in pinyin_dict.values() for pinyin in readings.split(",")}
    assert [pinyin for pinyin in syllables if not from_pinyin(pinyin)] == []


def test_notations():
    assert from_arpabet("W ER1 D") == from_ipa("/ˈwɝd/") == from_ipa("w ɝ d")
    assert from_pinyin("nu:3 er2") == from_pinyin("nǚ ér") == from_pinyin("Nv3er2")
    assert from_ipa("t͡ʃaːkʰ") == ("tʃ", "aː", "kʰ")
    assert from_arpabet("W XX") is from_pinyin("xyz1") is None


@given(st.text(max_size=12), st.sampled_from(["es", "qu", "zu", "hi", "mr", "en", "zh", "sw"]))
def test_any_text_gives_sounds_or_nothing(word, language):
    for entry in pronounce(word, language):
        assert all(regex.fullmatch(rf"\p{{L}}\S*_{language}|\p{{M}}_sw", p) for p in entry.phones)


def test_the_singapore_accent():
    variants = {" ".join(ipa) for ipa in find_accent("Singapore").variants(cmudict()["think"][0])}
    assert {"t i ŋ k", "t ɪ ŋ k"} <= variants
    assert next(find_accent("singapore").variants(cmudict()["first"][0])) == ("f", "ʌ", "s")


@pytest.mark.parametrize(
    ("line", "message"),
    [("θ t", "a rule reads"), ("TH -> t", "no class"), ("t -> 0 / s", "a rule reads")],
)
def test_a_wrong_rule(tmp_path, line, message):
    (tmp_path / "a.rules").write_text(f"# mine\n\n{line}\n", "utf-8")
    with pytest.raises(FileError, match=f"a.rules: line 3: .*{message}"):
        read_rules(tmp_path / "a.rules")
