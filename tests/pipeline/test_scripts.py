from dataclasses import replace

import pytest
from builders import EXAMPLE, RATE, Loudness, samples_of, segment, transcript

import plait
from plait.engines import Capabilities, Recognition
from plait.errors import LanguageError, SettingError
from plait.pipeline.scripts import in_scripts

HINGLISH = "मुझे कल office। meeting है... पर fileों में iPhone, क्या। iPhone नहीं।"
TYPED = "Mujhe kal office. Meeting hai... par fileon mein iPhone, kya. iPhone nahi."


def hinglish(text=HINGLISH, languages=("hi", "en")):
    return transcript(segment(text, languages=languages))


class Says(Loudness):
    """It writes one text for any speech."""

    capabilities = Capabilities("says", ("en", "hi", "ur", "yue", "zh"), max_seconds=10.0)

    def __init__(self, text, languages):
        self.words = segment(text, pace=0.1, languages=languages).words

    def recognize_one(self, speech, hints):
        assert not any("-" in code for code in hints.languages)
        return Recognition.of(self.words)


@pytest.fixture(scope="module")
def speech():
    return samples_of(EXAMPLE)[: 3 * RATE]


def test_a_transcript_is_romanised_and_keeps_its_languages_and_native_spelling(speech):
    model = Says(HINGLISH, ("hi", "en"))
    native = plait.transcribe(speech, model=model, languages="hi,en")
    latin = plait.transcribe(speech, model=model, languages="hi-Latn,en")
    assert latin.text == TYPED
    assert [s.native_text for s in latin.segments] == [s.text for s in native.segments]
    assert [w.language for w in latin.words] == [w.language for w in native.words]
    assert latin.to_dict()["segments"][0]["words"][0]["native"] == "मुझे"
    assert "native" not in str(native.to_dict())
    assert latin.provenance.options == {"languages": ["hi", "en"], "scripts": ["hi-Latn"]}
    assert in_scripts(native, "hi-Latn") == latin
    assert tuple(plait.stream(speech, model=model, scripts="hi-Latn")) == latin.segments


def test_switching_there_and_back_changes_nothing():
    latin = in_scripts(hinglish(), "hi-Latn,en")
    assert [part.text for part in latin.words[6].parts] == ["file", "on"]
    assert in_scripts(latin, "hi-Latn") == in_scripts(latin, "hi,en") == latin
    assert in_scripts(latin, "hi-Deva") == hinglish()


def test_only_the_named_language_is_switched():
    first = segment("मुझे जाना है।", languages=("hi",))
    both = transcript(first, segment("मला जायचं आहे।", 2, languages=("mr",)))
    assert in_scripts(both, "hi-Latn,mr").text == "Mujhe jaana hai. मला जायचं आहे।"
    latin = in_scripts(both, "hi-Latn,mr-Latn")
    assert in_scripts(latin, "hi-Deva").text == "मुझे जाना है। Mala jaycha aahe."


def test_text_without_punctuation_gets_no_capitals():
    latin = in_scripts(hinglish("मुझे कल office जाना है"), "hi-Latn")
    assert latin.text == "mujhe kal office jaana hai"
    assert latin.words[2].native is None


def test_a_corrected_spelling_is_not_romanised_again():
    [sentence] = in_scripts(hinglish("नहीं"), "hi-Latn").segments
    corrected = transcript(replace(sentence, words=(replace(sentence.words[0], text="nahin"),)))
    assert in_scripts(corrected, "hi-Latn").text == "nahin"


def test_urdu_tells_main_from_mein_by_its_place():
    urdu = hinglish("میں گھر میں ہوں، ok؟", ("ur", "en"))
    assert in_scripts(urdu, "ur-Latn").text == "Main ghar mein hoon, ok?"


@pytest.mark.parametrize(
    ("settings", "cantonese", "mandarin"),
    [
        ({}, "我係等吓你", "这个问题"),
        ({"chinese": "simplified"}, "我系等吓你", "这个问题"),
        ({"chinese": "traditional"}, "我係等吓你", "這個問題"),
        ({"scripts": "zh-Hant,yue-Hans"}, "我系等吓你", "這個問題"),
    ],
)
def test_cantonese_is_traditional_by_default(speech, settings, cantonese, mandarin):
    assert (
        plait.transcribe(speech, model=Says("我係等吓你", ("yue",)), **settings).text == cantonese
    )
    assert plait.transcribe(speech, model=Says("這个問题", ("zh",)), **settings).text == mandarin


def test_chinese_is_switched_between_its_characters():
    assert in_scripts(transcript(segment("这个 meeting")), "zh-Hant").text == "這個meeting"
    cantonese = hinglish("这个问题睇吓先", ("yue",))
    assert in_scripts(cantonese, "yue-Hant").text == "這個問題睇吓先"


@pytest.mark.parametrize(
    ("names", "languages", "scripts"),
    [
        ("hi-Latn,en", "hi en", "hi-Latn"),
        ("en-hin_latn", "en hi", "hi-Latn"),
        ("hi-Latn-IN, ur-Arab", "hi ur", "hi-Latn ur-Arab"),
        ("English, Roman Urdu", "en ur", "ur-Latn"),
        ("Chinese (Traditional)-English", "zh en", "zh-Hant"),
        ("cmn-Hans-CN,ja-Jpan,sr-Latn,en-Latn", "zh ja sr en", "zh-Hans ja-Jpan sr-Latn en-Latn"),
        ("Hinglish,zh-TW", "hi en zh", ""),
    ],
)
def test_a_script_is_named_with_its_language(names, languages, scripts):
    options = plait.Transcriber(Loudness(), languages=names).options
    assert (" ".join(options.languages), " ".join(options.scripts)) == (languages, scripts)
    assert plait.Transcriber(Loudness(), options).options == options


def test_a_later_script_takes_the_place_of_an_earlier_one():
    transcriber = plait.Transcriber(Loudness(), languages="hi-Latn,ur-Latn")
    options = transcriber.with_settings(languages="hi-Deva,en").options
    assert options.scripts == ("hi-Deva", "ur-Latn")
    assert options.language_tags == ("hi-Deva", "en")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("hi-Cyrl", "hi-Cyrl: plait cannot write Hindi in that .* writes hi-Deva or hi-Latn$"),
        ("zh-Latn,en", "it writes zh-Hans or zh-Hant$"),
        ("en-Deva", "it writes en-Latn$"),
        ("ja-Hira", "it writes ja-Jpan$"),
        ("Roman Tamil", "it writes ta-Taml$"),
        ("hi-Latn,hi-Deva", "ask for two scripts"),
    ],
)
def test_a_script_that_cannot_be_written_is_refused(names, message):
    with pytest.raises(LanguageError, match=message):
        plait.Transcriber(languages=names)
    with pytest.raises(LanguageError, match=message):
        in_scripts(hinglish(), names)


def test_scripts_needs_a_script():
    with pytest.raises(SettingError, match="as in hi-Latn"):
        plait.Transcriber(scripts="hi")
