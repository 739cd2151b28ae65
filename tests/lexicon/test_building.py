import json
import math
from pathlib import Path

import numpy as np
import pytest

from plait.lexicon import store
from plait.lexicon.merging import Gaussian, bhattacharyya, by_distance


@pytest.fixture
def build(cli):
    def run(languages, *options, **files):
        for name, text in files.items():
            Path(name).write_text(text, "utf-8")
        outcome = cli("lexicon", "build", "-l", languages, "-o", "lex", "--overwrite", *options)
        outcome.words = {}
        for entry in store.load(Path("lex")).entries if not outcome.status else ():
            outcome.words.setdefault(entry.word, []).append((entry.language, *entry.phones))
        return outcome

    return run


def test_a_text_in_two_scripts(build):
    result = build(
        "zh,en", "t", "--coverage", "c", "--json", t="我 們 book 15 银行", c="我们book飞机"
    )
    assert result.words == {
        "book": [("en", "b_en", "ʊ_en", "k_en")],
        "我们": [("zh", "wo3_zh", "m_zh", "ən5_zh")],
        "银行": [("zh", "in2_zh", "x_zh", "aŋ2_zh")],
    }
    report = json.loads(result.out)
    assert report["unpronounced"] == ["15"]
    assert report["coverage"]["zh"] == {"tokens": 2, "covered": 1, "listed": 1, "missing": ["飞机"]}


def test_the_users_entries_displace_a_dictionarys_and_those_plaits(build):
    files = {"t": "read live book", "d": "READ  R IY1 D\nREAD(2)  R EH1 D\nLIVE  L IH1 V"}
    words = build("en", "t", "--entries=e", "--dictionary=d", e="live L AY V", **files).words
    assert words["live"] == [("en", "l_en", "aɪ_en", "v_en")]
    assert [entry[2] for entry in words["read"]] == ["i_en", "ɛ_en"]


@pytest.mark.parametrize(
    "text",
    [
        "Bedok B IH0 D OW1 K\n重庆 chong2 qing4",
        "\ufeffBEDOK\tb ih d ow k\r\n\r\n重慶\tchóng qìng\r\n",
        "Place names\nWord;Language;Pronunciation\nBedok;English;b ɪ d oʊ k\n重庆;zh;chong2qing4",
        'bedok,en,"b ɪ d oʊ k"\n重庆,zh,chong2 qing4',
        "bedok 1.0 B IH D OW K\n重庆 0.5 chong2 qing4",
    ],
)
def test_entries_as_users_write_them(build, text):
    assert build("zh,en", "--entries=e", e=text).words == {
        "bedok": [("en", "b_en", "ɪ_en", "d_en", "oʊ_en", "k_en")],
        "重庆": [("zh", "ʈʂʰ_zh", "ʊŋ2_zh", "tɕʰ_zh", "iŋ4_zh")],
    }


def test_cedict_and_a_list_of_names(build):
    cedict = "# CC-CEDICT\n長大 长大 [zhang3 da4] /to grow up/\n行 行 [hang2] /row/\nB B [bi1] /x/"
    result = build("zh,en", "--dictionary=d", "--entries=e", d=cedict, e="Ang Mo Kio\nNg Ah Ho")
    assert list(result.words) == ["ah", "ang", "ho", "kio", "mo", "ng", "行", "长大"]
    assert "passed over 1 entries" in result.err


def test_words_that_switch_inside_themselves(build):
    entries = "word\tlanguage\ncalle|pi\tes|qu"
    assert build("qu,es", "--entries=e", e=entries).words["callepi"] == [
        ("mixed", "k_es", "a_es", "ʝ_es", "e_es", "p_qu", "i_qu")
    ]
    assert build("ml,en", "t", t="bookിൽ").words["bookിൽ"] == [
        ("mixed", "b_en", "ʊ_en", "k_en", "ി_ml", "ൽ_ml")
    ]


def test_an_accent_adds_variants_to_its_language_alone(build):
    rules = "Language: Spanish\ns → h / _ #\n"
    words = build(
        "es,en", "--entries=a:es", "--entries=b:en", "--accent=r", a="dos", b="bus", r=rules
    ).words
    assert [entry[-1] for entry in words["dos"] + words["bus"]] == ["s_es", "h_es", "s_en"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word\tphones\nbook\tB UU K", "line 2: 'B UU K' is not in ARPAbet"),
        ("word\tphones\nbook\t书", "line 2: '书' is not in ARPAbet"),
        ("word\tlanguage\nlibro\tes", "line 2: es is not among the languages"),
        ("word\tphones\nAng Mo\tAA NG M OW", "give each word"),
        ("किताब", "line 1: किताब is not in the script"),
        ("\n", "has no words"),
    ],
)
def test_wrong_entries_write_nothing(build, text, message):
    assert message in build("zh,en", "--entries=e", e=text).err
    assert not Path("lex").exists()


def test_merging_by_ipa_and_back(build, cli):
    build("es,en", "--entries=a:es", "--entries=b:en", a="sopa", b="soup")
    assert cli("lexicon", "merge", "lex", "-o", "ipa").out == "p_en = p_es\ns_en = s_es\n"
    cli("lexicon", "merge", "ipa", "--phones=separate", "-o", "back")
    assert Path("back").read_bytes() == Path("lex").read_bytes()
    cli("lexicon", "merge", "lex", "--kaldi", "-o", "plain")
    assert Path("plain").read_text("utf-8") == "sopa s_en o_es p_en a_es\nsoup s_en u_en p_en\n"
    Path("ipa").write_text(Path("ipa").read_text("utf-8").replace("con 1", "con 2"), "utf-8")
    assert "newer plait" in cli("lexicon", "merge", "ipa", "-o", "x").err


def test_the_distance_is_that_of_its_definition():
    xs = np.linspace(-30, 30, 60001)
    first, second = (
        np.exp(-((xs - m) ** 2) / (2 * v)) / np.sqrt(2 * np.pi * v) for m, v in [(0, 1), (2, 3)]
    )
    expected = -math.log(np.trapezoid(np.sqrt(first * second), xs))
    result = bhattacharyya(
        Gaussian(mean=[0, 0], variance=[1, 1]), Gaussian(mean=[2, 2], variance=[3, 3])
    )
    assert result == pytest.approx(2 * expected)


def test_phones_of_one_language_never_merge():
    means = {"a_es": 0, "e_es": 0.3, "a_qu": 0.1, "s_qu": 9}
    gaussians = {phone: Gaussian(mean=[mean], variance=[1]) for phone, mean in means.items()}
    assert by_distance(gaussians, 0.5) == (("a_es", "a_qu"),)
