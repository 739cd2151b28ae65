import pytest

from plait import LanguageError
from plait.text.languages import find_language, language_codes
from plait.text.scripts import foreign_characters, languages_by_script


@pytest.mark.parametrize(
    ("given", "codes"),
    [
        ("zh,en", ("zh", "en")),
        (" Mandarin , ENGLISH,", ("zh", "en")),
        (["es-MX", "eng", "español"], ("es", "en")),
        ("zh-TW,हिन्दी,Marathi", ("zh", "hi", "mr")),
        ("French,Malayalam,Filipino", ("fr", "ml", "tl")),
        ("isiZulu,Kichwa", ("zu", "qu")),
        ("English Spanish,Mandarin Chinese,Haitian Creole", ("en", "es", "zh", "ht")),
        (None, ()),
    ],
)
def test_codes_and_names(given, codes):
    assert language_codes(given) == codes


@pytest.mark.parametrize("name", ["xx", "Englsh", "42", "und"])
def test_unknown_language_is_named(name):
    with pytest.raises(LanguageError, match=name.lower()):
        find_language(name)


def test_language_without_an_entry_gets_its_usual_script():
    assert not foreign_characters(("ta",)).search("தமிழ் 12.")
    assert foreign_characters(("ta",)).findall("தமிழ் abc") == ["abc"]


@pytest.mark.parametrize(
    ("text", "codes"), [("我想 book", {"zh", "en"}), ("ഒരു grow", {"ml", "en"}), ("hola you", set())]
)
def test_languages_by_script(text, codes):
    assert set(languages_by_script(text)) == codes
