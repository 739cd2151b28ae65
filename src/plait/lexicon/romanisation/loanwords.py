"""Find the English word that an Indic spelling stands for, by a phonetic match in a word list.

A wrong match costs a reader more than a missed one. So unlike `text.transliteration`, which is told
what word to expect, this holds vowels and dental consonants to what English could give.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, product

from plait.lexicon.entries import Symbols
from plait.lexicon.romanisation.data import frequencies
from plait.text.languages import LINGUA_FRANCA

# A character for each sound that English loans have. Their t and d are retroflex, so the dentals
# T and D stand for th alone. A capital vowel is long or open, and @ is a schwa.
_SOUNDS = dict(
    pair.split("=")
    for pair in """
        k=k ɡ=g tʃ=c dʒ=j ʈ=t ɖ=d tʰ=T d=D n=n ŋ=n p=p pʰ=f f=f b=b m=m j=y ɾ=r l=l ʋ=v ʃ=S s=s ɦ=h
        z=z ə=@ ʌ=@ aː=a ɪ=i iː=I ʊ=u uː=U eː=e ɛː=E oː=o ɔː=O əu=@u
        ə̃=@n ãː=an ĩː=in ũː=un ẽː=en ɛ̃ː=En õː=on
    """.split()  # noqa: SIM905
)
# What a vowel may really be, in a word from an abjad.
_UNWRITTEN = {"@": "@ie", "I": "IeE", "o": "oUO", "a": "aO"}
# Sounds that are rare in native words. Each counts as two more sounds that agree.
_FOREIGN = re.compile(r"O|^[td]r|a[iI].|^s[ktpl]|^[pbkgf]l|[^@aeiouEIOU][td]s?$|ing$|S@n$")
# By the number of sounds that agree: how much commoner a word may be than its English match.
_ODDS = (0, 0, 0, 0, 0.1, 2, 20)
_RARE = 1e-5  # a word counts as this common at least, so that obscure English words lose
_MAX_READINGS = 81
_MAX_LETTERS = 24

_LETTER_NAMES = dict(
    pair.split("=")
    for pair in """
        eks=X ef=F ec=H el=L em=M en=N es=S ar=R aI=I vaI=Y kyU=Q jed=Z zed=Z
        bI=B sI=C dI=D jI=G je=J ke=K pI=P tI=T yU=U vI=V e=A I=E o=O
    """.split()  # noqa: SIM905
)
_LETTER_NAME = re.compile("|".join(_LETTER_NAMES))
_INITIALISM = re.compile(f"(?>{_LETTER_NAME.pattern}){{3,}}")

_C = "[b-df-hj-np-tv-xz]"
_MAGIC_E = rf"(?={_C}(?:e[sd]?|ely|ements?|ing)$)"
_OPEN = rf"(?={_C}[lr]?[aeiouy])"
_AI = "a(?:[iI]|y@?|e)"
_NOT_LAST = "(?=.*[@aeiouEIOU])"
_YU = "(?:i?y)?[uU]"
# English spellings, and how each may be heard. The first that fits applies.
_CONSONANTS = {
    r"(?<=[aeiou])si(?=[oa]n)": "(?:[jz]|Siy)",
    r"(?<=.)(?:ss|[tsc])i(?=[oa][nlu])": "(?:S|(?<=s)c|[sS]iy)",
    r"t(?=u[ra])": "[ct]",
    r"tch": "c",
    r"(?<=s)ch|(?<=te)ch|ch(?=[rn]|em|an[i]|arac|ol)": "k",
    r"ch(?=ine|ef)": "S",
    r"ch": "c",
    r"(?<=[aeiou])gh": "f?",
    r"^kn|gn(?=$|s$|e[dr]|ing)": "n",
    r"^wr": "r",
    r"(?<=[aeiou])th(?=er)": "D",
    r"th": "T",
    r"sh": "S",
    r"s?c(?=[eiy])": "s",
    r"ph|f+": "f",
    r"dg": "j",
    r"^g(?=et|i[vrf])": "g",
    r"g+(?=[eiy])": "[gj]",
    r"que$": "k",
    r"qu": "kv",
    r"ck|c+(?![eiy])|[ckq]": "k",
    r"x": "(?:ks|g[zj])",
    r"ss?(?=ue|ur)": "[sSzj]",
    r"ss|^s": "s",
    r"s": "[szj]",
    r"z+": "[zj]",
    r"wh": "vh?",
    r"[vw]": "v",
    r"y(?=[aeiou])": "y",
    r"(?<=[^aeiou])le(?=[sd]?$)": "(?:@|(?<=k)i)?l",
    r"(?<=[ao])l(?=[kfm])": "l?",
    r"(?<=[kpsh]e)d$": "[dt]",
    r"m+(?=[pb])": "[mn]",
    r"(?<=..[td])e(?=d$)|(?<=..[scghxz])e(?=s$)": "[ie]",
    rf"(?<=[aeiouy]{_C})e(?=ly$|ments?$)|(?<=..{_C})e(?=[sd]$)|(?<=.{_C})e$": "",
}
_VOWELS = {
    r"igh|ie(?=[sd]?$)(?<!....)|uy": _AI,
    r"(?<=...)ey$": "I",
    r"ai(?=n$)": "[eEi@]",
    r"eigh|a[iy]|ey": "[eE](?:y@?)?",
    r"e[ea](?=r)": "(?:[iIe]y@?|[@I])",
    r"ea$": "(?:I|iya)",
    r"ee": f"(?:I|i{_NOT_LAST})",
    r"ea": f"(?:I|i{_NOT_LAST}|e(?=[dTklsv])|iy[ae])",
    r"ie(?=nd)": "e",
    r"ie|ei": f"(?:I|iy[@e]?|{_AI}[@e]?)",
    r"oo": "(?:[uU]|o(?=r))",
    r"oa": "[oO]",
    r"o[iy]": "[Ooa](?:[iI]|y@?)",
    r"oul(?=d)": "u",
    r"ou(?=ng|[bp]l|ntr|ch|s$|sly|rn)": "[@a]u?",
    r"ou(?=[pr]|te|be|th)": "(?:[uUo@]|a[uU]|av@)",
    r"ow(?![aeiou])|ou": "(?:a[uUo]|o)",
    r"ow": "(?:[aO]v|ov?)",
    r"a[uw](?![aeiou])": f"O|[oa]{_NOT_LAST}|@u",
    r"ew|eu|u[ei]": f"(?:{_YU}|i(?=l))",
    r"i[aou]": f"(?:[iI]?y[@aoO]?|{_AI}[@aoO]?)",
    r"ua": f"{_YU}[v@]?[@ae]?",
    r"[eiu](?=r(?![aeiouyr]))|(?<=w)o(?=r)": "@",
    rf"a{_MAGIC_E}": "e(?:y@?)?",
    rf"[iy]{_MAGIC_E}": _AI,
    rf"o{_MAGIC_E}": "(?:o|@(?=[mnv])|U(?=v))",
    rf"u{_MAGIC_E}": f"(?:{_YU}|i?yo)",
    r"a$": "a",
    r"(?<=if|pl)y$|(?<![aeiou].)(?<![aeiou]..)(?<!....)y$": _AI,
    r"[eiy]$": "[iI]",
    r"o$": "o",
    r"(?<=w)a|a(?=l[lkt])": "[Oa]",
    r"a(?=r(?![aeiouyr])|s[stk]|f|n[cd]|th|l[fm])": "[aE]",
    rf"a{_OPEN}": "(?:[eEa@]|ya)",
    r"a": f"(?:E|ya|[@e]{_NOT_LAST})",
    rf"e{_OPEN}": "[eiIE]",
    r"e": "(?:[eE]|^i)",
    rf"[iy](?:{_OPEN}|(?=[nl]d|gn))": f"(?:i|{_AI})",
    r"[iy]": "i",
    r"o": f"(?:[oO]|@(?=[mnvD]){_NOT_LAST})",
    rf"u{_OPEN}": f"(?:{_YU}|@)",
    r"u": "(?:@|(?<=[pbf])u)",
}
# What one vowel letter may be after the first syllable. Schwa deletion may have taken it away.
_REDUCED = {"a": "[@e]", "e": "[@i]", "i": "[@i]", "o": "@", "u": "@", "y": "i"}
_DELETED = "(?=[^@aeiouEIOU][@aeiouEIOU])"
_SPELLINGS = _CONSONANTS | _VOWELS
_SPELLING = re.compile("|".join(f"({s})" for s in _SPELLINGS) + r"|(?P<plain>.)(?P=plain)*")
_HEARD = list(_SPELLINGS.values())

# From spellings and sounds alike to a consonant skeleton, by which the list is indexed.
_SILENT = re.compile(
    r"(?m)(?<=[aeiou])gh|^k(?=n)|g(?=n(?:$|s$|e[dr]|ing))|t(?=ch)|d(?=g)|(?<=[ao])l(?=[kf])"
)
_HUSHED = re.compile(r"t(?=i[oa][nlu]|ur)")
_CLASSES = str.maketrans("gcjzxqsSdTDmf", "kkkkkkkktttnp", "@aeiouEIOUhvwy'")
_REPEATED = re.compile(r"(.)\1+")


def english_word(sounds: Symbols, frequency: float, *, lacks_vowels: bool = False) -> str | None:
    """The commonest English word with these sounds, unless they are likelier a native word.

    `frequency` is that of the word as it is written, in its own language's list.
    """
    if len(sounds) > _MAX_LETTERS or not all(sound in _SOUNDS for sound in sounds):
        return None
    heard = "".join(_SOUNDS[sound] for sound in sounds)
    if heard.endswith("n") and sounds[-1] != "n":  # a nasal vowel ends only native words
        return None
    if _INITIALISM.fullmatch(heard):
        return "".join(_LETTER_NAMES[name] for name in _LETTER_NAME.findall(heard))
    if (odds := _odds(heard, lacks_vowels=lacks_vowels)) == 0:
        return None
    readings = list(islice(_readings(heard), _MAX_READINGS)) if lacks_vowels else [heard]
    english = frequencies(LINGUA_FRANCA)
    for word in _by_skeleton().get(_skeletons(heard), ()):
        if english[word] * odds < max(frequency, _RARE):
            break
        if any(map(_pattern(word).fullmatch, readings)):
            return word
    return None


def _odds(heard: str, *, lacks_vowels: bool) -> float:
    """How much commoner a word may be than its English match, and still be taken for it."""
    size = len(re.sub("[@y]", "", heard)) + 2 * bool(_FOREIGN.search(heard)) - lacks_vowels
    size += bool(re.search("[tdEz]", heard))
    return _ODDS[min(size, len(_ODDS) - 1)]


def _readings(heard: str) -> Iterator[str]:
    return map("".join, product(*(_UNWRITTEN.get(sound, sound) for sound in heard)))


@lru_cache(maxsize=20_000)
def _pattern(word: str) -> re.Pattern[str]:
    pieces, has_vowel = [], False
    for match in _SPELLING.finditer(word):
        rule = (match.lastindex or 1) - 1
        heard = match["plain"] or _HEARD[rule]
        is_vowel = len(_CONSONANTS) <= rule < len(_SPELLINGS)
        if is_vowel and has_vowel and match[0] in _REDUCED and match.end() < len(word):
            heard += f"|{_REDUCED[match[0]]}|{_DELETED}"
        pieces.append(f"(?:{heard})")
        has_vowel |= is_vowel
    return re.compile("".join(pieces) + "@?")


def _skeletons(lines: str) -> str:
    return _REPEATED.sub(r"\1", lines.translate(_CLASSES))


@cache
def _by_skeleton() -> dict[str, list[str]]:
    """English words, commonest first."""
    words = [w for w in frequencies(LINGUA_FRANCA) if w.isascii() and w.isalpha() and len(w) > 2]
    spoken = _HUSHED.sub("s", _SILENT.sub("", "\n".join(words)))
    index = defaultdict(list)
    for word, skeleton in zip(words, _skeletons(spoken).split("\n"), strict=True):
        index[skeleton].append(word)
    return index
