import pytest

from plait.text.transliteration import same_words

# Model-labelled.
SAME = """meeting मीटिंग computer कंप्यूटर software सॉफ़्टवेयर file फ़ाइल click क्लिक tutorial ट्यूटोरियल
function फंक्शन picture पिक्चर design डिज़ाइन page पेज night नाइट box बॉक्स school स्कूल phone फोन
window विंडो table टेबल question क्वेश्चन language लैंग्वेज user यूज़र meeting മീറ്റിംഗ് income ഇൻകം
office অফিস"""
DIFFERENT = "meeting बैठक book किताब to ती the था in ने page पानी file फूल table तब water पानी"


def pairs(text):
    return list(zip(text.split()[::2], text.split()[1::2], strict=True))


@pytest.mark.parametrize(("latin", "other"), pairs(SAME))
def test_same_word(latin, other):
    assert list(same_words([latin, other])) == [(other, latin)]


@pytest.mark.parametrize(("latin", "other"), [*pairs(DIFFERENT), ("ma", "妈"), ("si", "sí")])
def test_different_words(latin, other):
    assert not list(same_words([latin, other]))
