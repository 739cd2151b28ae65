"""Convert ARPAbet, pinyin and IPA strings to IPA symbols."""

from functools import cache

import regex

from plait.errors import require_extra
from plait.lexicon.entries import Symbols


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in pairs.split())


_ARPABET = _table(
    "aa:ɑ ae:æ ah:ʌ ao:ɔ aw:aʊ ax:ʌ ay:aɪ eh:ɛ er:ɝ ey:eɪ ih:ɪ iy:i ow:oʊ oy:ɔɪ uh:ʊ uw:u "
    "b:b ch:tʃ d:d dh:ð f:f g:ɡ hh:h jh:dʒ k:k l:l m:m n:n ng:ŋ p:p r:ɹ s:s sh:ʃ t:t th:θ "
    "v:v w:w y:j z:z zh:ʒ"
)
_INITIALS = _table(
    "b:p p:pʰ m:m f:f d:t t:tʰ n:n l:l g:k k:kʰ h:x j:tɕ q:tɕʰ x:ɕ "
    "zh:ʈʂ ch:ʈʂʰ sh:ʂ r:ʐ z:ts c:tsʰ s:s"
)
_FINALS = _table(
    "a:a o:wo e:ɤ ê:ɛ ai:ai ei:ei ao:au ou:ou an:an en:ən ang:aŋ eng:əŋ ong:ʊŋ er:ɚ "
    "i:i ia:ja io:jo ie:je iao:jau iou:jou ian:jɛn in:in iang:jaŋ ing:iŋ iong:jʊŋ "
    "u:u ua:wa uo:wo uai:wai uei:wei uan:wan uen:wən uang:waŋ ueng:wəŋ "
    "v:y ve:ɥe van:ɥɛn vn:yn"
)
_HUMS = _table("m:ən n:ən ng:ən hm:ən hng:ən r:ɚ")  # syllables without a vowel
_BUZZING = ("zh", "ch", "sh", "r", "z", "c", "s")  # after these, `i` is no [i]
_SYLLABLE = regex.compile(r"[\p{L}\p{M}:]+[0-5]?")
_IPA = regex.compile(r"[[\p{Ll}&&[\p{Latin}\p{Greek}]]ʔʕǀ-ǃ\p{Lm}\p{M}1-5 ]+", regex.V1)
_IPA_SOUND = regex.compile(r"(?:[td][ʃʒ]|\p{L}\p{M}*(?:(?<=[͜͡])\p{L})?)[\p{Lm}\p{M}]*")


def from_arpabet(text: str) -> Symbols | None:
    """Stress is left out. None if it is not ARPAbet."""
    symbols = [symbol.rstrip("012") for symbol in text.lower().split()]
    return tuple(map(_ARPABET.__getitem__, symbols)) if _ARPABET.keys() >= set(symbols) else None


def from_pinyin(text: str) -> Symbols | None:
    """Initials, and finals with their tones. None if it is not pinyin."""
    syllables = [_syllable(syllable) for syllable in _SYLLABLE.findall(text.lower())]
    return tuple(sound for syllable in syllables for sound in syllable) if all(syllables) else None


def from_ipa(text: str) -> Symbols | None:
    """With spaces between the sounds, or as one string in slashes or brackets."""
    plain = regex.sub(r"[ˈˌ./\[\]]", "", text).replace("g", "ɡ")
    if not _IPA.fullmatch(plain):
        return None
    is_string = text[0] in "/[" or " " not in text
    sounds = _IPA_SOUND.findall(plain) if is_string else plain.split()
    return tuple(regex.sub("[͜͡]", "", sound) for sound in sounds)


@cache
def _syllable(written: str) -> Symbols:
    require_extra("hybrid", "Mandarin's pronunciations", ["pypinyin"])
    from pypinyin.contrib.tone_convert import to_finals, to_initials, to_tone3

    written = written.replace("u:", "v").replace("ü", "v")
    numbered = written if written[-1].isdigit() else to_tone3(written, neutral_tone_with_five=True)
    letters, tone = numbered[:-1], numbered[-1].replace("0", "5")
    if letters in _HUMS:
        return (_HUMS[letters] + tone,)
    initial, final = to_initials(letters), to_finals(letters)
    if final not in _FINALS:
        return ()
    ending = ("ɨ" if final == "i" and initial in _BUZZING else _FINALS[final]) + tone
    return (_INITIALS[initial], ending) if initial else (ending,)
