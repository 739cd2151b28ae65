import pytest

import plait
from plait.corpus.manifest import read_manifest
from plait.lexicon.romanisation.romaniser import romaniser
from plait.lexicon.romanisation.variants import spelling_variants
from plait.text.languages import ROMANISED


@pytest.mark.parametrize(
    ("code", "native", "typed"),
    [
        ("hi", "मुझे कल office जाना है", "mujhe kal office jaana hai"),
        ("hi", "कमल कमला समझना समझ लड़का", "kamal kamla samajhna samajh ladka"),
        ("hi", "मित्र सत्य दोस्त राष्ट्रपति", "mitra satya dost rashtrapati"),
        ("hi", "हमारा पहले लिए करेंगे ठीक लंबा", "hamara pehle liye karenge theek lamba"),
        ("hi", "ज़रूर \u095bरूर जरूर हूँ हूं", "zaroor zaroor zaroor hoon hoon"),
        ("hi", "(२५) रुपये॥ fileों", "(25) rupaye. fileon"),
        ("hi", "مجھے", "mujhe"),
        ("mr", "मला उद्या जायचं आहे त्यांचा ज्ञान", "mala udya jaycha aahe tyancha dnyan"),
        ("mr", "माझ्याकडे ऑफिसला", "mazyakade officela"),
        ("ne", "घर घरमा गएर पठाउन गर्दैन", "ghar gharma gayera pathauna gardaina"),
        ("ne", "तपाईंलाई किताबहरू पढ्नु पर्छ।", "tapailai kitabharu padhnu parcha."),
        ("ur", "مجھے کتاب مشکل لگی، کیوں؟", "mujhe kitab mushkil lagi, kyun?"),
        ("ur", "کی کے تھی تھے اور ایسے لے لیے", "ki ke thi the aur aise le liye"),
        ("ur", "قریب ضروری خبر غلط لڑکا ۱۲۔", "qarib zaroori khabar ghalat larka 12."),
        ("ur", "كتاب کِتاب", "kitab kitab"),
    ],
)
def test_words_are_spelled_as_people_type_them(code, native, typed):
    assert romaniser(code)(native) == typed


@pytest.mark.parametrize(
    ("code", "native", "english"),
    [
        ("hi", "ऑफिस मीटिंग प्रॉब्लम कंप्यूटर", "office meeting problem computer"),
        ("hi", "टाइम स्टेशन ओटीपी", "time station OTP"),
        ("ur", "میٹنگ کمپیوٹر رپورٹ", "meeting computer report"),
        ("ne", "मोबाइलमा", "mobilema"),
    ],
)
def test_english_words_get_their_english_spelling(code, native, english):
    assert romaniser(code)(native) == english


def test_native_words_that_sound_english_stay_native():
    native = "कम दिल सच बस पेट काट माने गाना वर्षों कानों निकाला"
    typed = "kam dil sach bas pet kaat maane gaana varshon kaanon nikala"
    assert romaniser("hi")(native) == typed


@pytest.mark.parametrize("code", ROMANISED)
def test_every_letter_comes_out_in_ascii(code):
    letters = [chr(c) for c in (*range(0x620, 0x6D4), *range(0x900, 0x980)) if chr(c).isalpha()]
    signs = [f"क{chr(c)}" for c in (*range(0x900, 0x904), *range(0x93A, 0x958))]
    for word in (*letters[:: 1 if code in ("hi", "ur") else 7], *signs, "کب" * 500):
        assert romaniser(code)(word).isascii(), word


@pytest.mark.parametrize(
    "spellings",
    [
        "nahi nahin nahee",
        "hoon hun hu",
        "mein main me",
        "woh vo wo",
        "accha achha acha",
        "pehle pahle",
        "zyada jyaada",
        "bahut bohot bohat",
        "parcha parchha parxa",
        "karna karana",
    ],
)
def test_spelling_variants(spellings):
    first, *others = spellings.split()
    for other in others:
        assert list(spelling_variants([first, other])) == [(other, first)]


@pytest.mark.parametrize("words", ["ka ki ke ko", "kal khal", "sleep slip", "karta karti karte"])
def test_different_words_are_no_variants(words):
    assert not list(spelling_variants(words.split()))


def test_romanised_text_is_tagged_by_its_spelling():
    words = plait.tag("mujhe kal office jaanaa hai, but मैं late hun", "hi-Latn,en")
    assert " ".join(word.language for word in words) == "hi hi en hi hi en hi en hi"


@pytest.mark.parametrize(
    ("more", "languages", "expected"),
    [("", "hi,en", "hi hi en"), ("मैं", "hi,en", "en en en"), ("", "hi-Deva,en", "en en en")],
)
def test_a_file_without_the_native_script_is_romanised(tmp_path, more, languages, expected):
    (path := tmp_path / "chat.txt").write_text(f"mujhe kal office\n{more}", encoding="utf-8")
    assert " ".join(word.language for word in next(plait.tag_many(path, languages))) == expected


@pytest.mark.parametrize("code", ["ne", "ur"])
def test_it_comes_near_the_romanisation_of_a_corpus(data, code):
    rows = read_manifest(data / f"{code}-en" / "test.tsv")
    typed = [dict(row.extra)["roman"] for row in rows]
    assert plait.score(typed, [romaniser(code)(row.text) for row in rows]).cer.value < 0.06
