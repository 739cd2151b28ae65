"""The language registry. A language with no entry gets defaults from its ISO 639 code."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product
from string import ascii_lowercase

import langcodes

from plait.errors import LanguageError, SettingError
from plait.text.language_names import NameParser
from plait.text.language_tags import is_code
from plait.text.mixed_examples import MIXED_EXAMPLES

UNDETERMINED = "und"
# Of all languages, the likeliest to turn up inside another's sentences.
LINGUA_FRANCA = "en"
CMUDICT, PINYIN = "cmudict", "pinyin"
# Each has `CODE-Latn.rules` in `lexicon/rules`, and `CODE-Latn.words` in `lexicon/romanisation`.
ROMANISED = ("hi", "mr", "ne", "ur")
COMMONEST_BY_SCRIPT = tuple("en zh ja ko hi ar ru bn ta te ml kn gu pa th el he".split())  # noqa: SIM905


@dataclass(frozen=True)
class Language:
    code: str
    registered_name: str
    scripts: tuple[str, ...]  # ISO 15924
    aliases: tuple[str, ...] = ()
    line_width: int = 42  # graphemes in a subtitle line
    wordfreq_code: str | None = None  # where wordfreq files it under another code
    relative: str | None = None  # a better documented language that shares much of its vocabulary
    sounds_like: tuple[str, ...] = ()  # the same to the ear, so taken for it unless asked for
    phrase_openers: str = ""  # conjunctions and prepositions, with spaces between
    postpositions: str = ""
    # `CMUDICT`, `PINYIN`, or the name of a file in `lexicon/rules`. Without any, its letters.
    pronunciation: str = ""
    characters: str = "Hans"  # the form of Chinese characters that it is written in by default

    @property
    def name(self) -> str:
        """In English. Loading the names of unregistered languages takes a second."""
        return self.registered_name or langcodes.get(self.code).display_name()

    @property
    def family(self) -> str:
        """The code that it shares with its close relatives."""
        return self.relative or self.code

    @property
    def mixed_example(self) -> str:
        """Text with English words in it, to show a model the style."""
        return MIXED_EXAMPLES.get(self.code, "")

    @property
    def mistaken_for(self) -> tuple[str, ...]:
        """The better known languages that language identification takes it for."""
        return tuple(other for other, codes in _MISTAKEN_FOR.items() if self.code in codes.split())

    @property
    def punctuation(self) -> dict[str, str]:
        """Its own marks for a full stop, a comma and a question mark."""
        marks = next((m for m, codes in _PUNCTUATION.items() if self.code in codes.split()), ".,?")
        return dict(zip(".,?", marks, strict=True))

    @property
    def is_chinese(self) -> bool:
        """Whether it is written in Chinese characters alone, which have two forms."""
        return self.scripts == ("Hani",)

    @property
    def romanisation(self) -> str | None:
        """The name of the files by which it is written in Latin letters, if it can be."""
        return f"{self.code}-Latn" if self.code in ROMANISED else None

    @property
    def fillers(self) -> tuple[str, ...]:
        """Its hesitation sounds, as they are usually written."""
        return tuple(_HESITATIONS.get(self.code, "").split())

    def embeds(self, other: str) -> bool:
        """Whether it is the matrix language where it is mixed with `other`."""
        is_embedded = other == LINGUA_FRANCA or self.code in _EMBEDDED_IN.get(other, "").split()
        return is_embedded and other != self.code


_REGISTRY = (
    Language(
        "en",
        "English",
        ("Latn",),
        phrase_openers=(
            "and but or because so although though if when while where which who that "
            "since until unless "
            "in on at for with from to of by about after before "
            "into over under through during without"
        ),
        pronunciation=CMUDICT,
    ),
    Language(
        "es",
        "Spanish",
        ("Latn",),
        aliases=("castilian", "espanol"),
        phrase_openers=(
            "y e pero o porque aunque si cuando mientras donde que como pues ni sino "
            "en de del a al con por para sin sobre entre desde "
            "hasta durante contra hacia según tras"
        ),
        pronunciation="es",
    ),
    Language(
        "zh",
        "Chinese",
        ("Hani",),
        aliases=(
            "mandarin",
            "cmn",
            "putonghua",
            "普通话",
            "汉语",
            "华语",
            "國語",
            "taiwanese mandarin",
        ),
        line_width=16,
        phrase_openers=(
            "但是 但 可是 因为 所以 如果 虽然 而且 而 然后 或者 并且 和 与 在 从 对 把 被 为 向"
        ),
        pronunciation=PINYIN,
    ),
    Language(
        "yue",
        "Cantonese",
        ("Hani",),
        aliases=("cantonese chinese", "chinese (cantonese)"),
        line_width=16,
        relative="zh",
        characters="Hant",
    ),
    Language("ja", "Japanese", ("Hani", "Hira", "Kana"), line_width=16),
    Language("ko", "Korean", ("Hang",)),
    Language(
        "hi",
        "Hindi",
        ("Deva",),
        sounds_like=("ur",),
        phrase_openers="और लेकिन मगर या कि क्योंकि अगर तो जब जो इसलिए जबकि तथा ताकि",
        postpositions="ने को से में पर तक लिए द्वारा बाद साथ",
        pronunciation="hi",
    ),
    Language(
        "mr",
        "Marathi",
        ("Deva",),
        relative="hi",
        phrase_openers="आणि पण परंतु किंवा की कारण जर तर जेव्हा म्हणून व तेव्हा",
        postpositions="साठी मध्ये नंतर पासून पर्यंत मुळे बरोबर",
        pronunciation="mr",
    ),
    Language("sr", "Serbian", ("Cyrl", "Latn"), wordfreq_code="sh"),
    Language("hr", "Croatian", ("Latn",), wordfreq_code="sh"),
    Language("bs", "Bosnian", ("Latn",), wordfreq_code="sh"),
    Language(
        "no", "Norwegian", ("Latn",), aliases=("nb",), wordfreq_code="nb", sounds_like=("nn",)
    ),
    Language("id", "Indonesian", ("Latn",), aliases=("indonesia",)),
    Language("ms", "Malay", ("Latn",), aliases=("bahasa melayu", "bahasa malaysia")),
    Language("tl", "Tagalog", ("Latn",), aliases=("fil", "filipino"), wordfreq_code="fil"),
    Language(
        "zu",
        "isiZulu",
        ("Latn",),
        aliases=("zulu",),
        phrase_openers="futhi kodwa noma ngoba uma ukuthi lapho ukuze",
        pronunciation="zu",
    ),
    Language("qu", "Kichwa", ("Latn",), aliases=("quechua", "quichua"), pronunciation="qu"),
)
# For a language that models hear readily, its neighbours that they often take for it.
_MISTAKEN_FOR = {
    "hi": "ur ne mr pa gu sd sa",
    "ur": "ne pa sd ps",
    "mr": "ur ne gu sa",
    "bn": "as",
    "ta": "kn ml si te",
    "te": "kn ml",
    "kn": "ml te",
    "ml": "kn ta te",
    "fa": "ps tg",
    "tr": "az kk uz tt ba tk",
    "id": "ms jv su",
    "ms": "id",
    "th": "lo",
    "nl": "af",
    "de": "lb yi",
}
# For a lingua franca other than English, the languages whose sentences it often turns up in.
_EMBEDDED_IN = {
    "ru": "az ba be hy ka kk mn tg tk tt uk uz",
    "fr": "ar br ht lb ln mg oc",
    "es": "ca eu gl",
}
_PUNCTUATION = {"۔،؟": "ur", ".،؟": "ar fa ps sd", "।,?": "as bn ne pa sa"}
_HESITATIONS = {
    "ar": "آه امم",
    "ca": "eh mm",
    "de": "äh ähm hm",
    "en": "um uh hmm",
    "es": "eh em mm",
    "fr": "euh ben hein",
    "hi": "अं हम्म",
    "it": "ehm eh mm",
    "ja": "えー あのー えっと",
    "ko": "어 음",
    "nl": "eh ehm",
    "pt": "hã ahn hum",
    "ru": "э эм ну",
    "tr": "ııı eee şey",
    "yue": "呃 嗯 啊",
    "zh": "呃 嗯 啊",
}
# Names for a way of mixing two languages.
_BLENDS = {
    ("ar", "en"): "arablish",
    ("be", "ru"): "trasianka",
    ("bn", "en"): "banglish benglish",
    ("ceb", "en"): "bislish",
    ("de", "en"): "denglish denglisch",
    ("es", "en"): "spanglish espanglish llanito",
    ("fr", "en"): "franglais frenglish",
    ("gn", "es"): "jopara jopará",
    ("hi", "en"): "hinglish",
    ("ja", "en"): "japlish",
    ("kn", "en"): "kanglish",
    ("ko", "en"): "konglish",
    ("ne", "en"): "nepanglish nenglish",
    ("pt", "es"): "portuñol portunol portunhol",
    ("ru", "en"): "runglish",
    ("sw", "en"): "sheng",
    ("ta", "en"): "tanglish",
    ("te", "en"): "tenglish",
    ("tl", "en"): "taglish",
    ("uk", "ru"): "surzhyk",
    ("ur", "en"): "urdish urglish",
    ("vi", "en"): "vietlish",
    ("yue", "en"): "kongish",
    ("zh", "en"): "chinglish",
}
_UNCLEAR_NAMES = {
    "manglish": "ms,en for Malay or ml,en for Malayalam",
    "singlish": "en or en,zh,ms for Singapore's, or si,en for Sinhala",
}
# Words that go with a language's name and add no language. `_` stands for a space.
_VARIETIES = """
    african american andean argentine argentinian australian austrian belgian bolivian brazilian
    british canadian caribbean chilean colombian cuban dominican ecuadorian egyptian european
    ghanaian indian irish jamaican kenyan latin latin_american lebanese mainland malaysian mexican
    nigerian pakistani peninsular peruvian philippine puerto_rican scottish singaporean
    south_african swiss taiwanese ugandan venezuelan welsh
"""
_FILLERS = """
    and with y
    bilingual code_mixed code_mixing code_switched code_switching colloquial language mix mixed
    modern roman romanised romanized simplified spoken standard traditional
"""
_SCRIPT_WORDS = {"Latn": "roman romanised romanized", "Hans": "simplified", "Hant": "traditional"}

_BY_NAME = {
    name.casefold(): language
    for language in _REGISTRY
    for name in (language.code, language.name, *language.aliases)
}
_PARSER = NameParser(
    names={name: (language.code,) for name, language in _BY_NAME.items()}
    | {name: codes for codes, names in _BLENDS.items() for name in names.split()},
    unclear=_UNCLEAR_NAMES,
    varieties=frozenset(word.replace("_", " ") for word in _VARIETIES.split()),
    fillers=frozenset(word.replace("_", " ") for word in _FILLERS.split()),
    scripts={word: script for script, words in _SCRIPT_WORDS.items() for word in words.split()},
)


@cache
def find_language(name: str) -> Language:
    """Look up one language by a code (`es`, `spa`, `es-MX`) or a name (`Spanish`, `español`)."""
    codes = language_codes(name)
    if len(codes) != 1:
        named = f"{len(codes)} languages ({', '.join(codes)})" if codes else "no language"
        raise LanguageError(f"{name.strip()!r} names {named}, where one is needed")
    [code] = codes
    if code in _BY_NAME:
        return _BY_NAME[code]
    return Language(code, "", (langcodes.get(code).maximize().script or "Latn",))


def matrix_languages(codes: tuple[str, ...]) -> tuple[str, ...]:
    """Those that are not embedded in another of them, as English is in any."""
    return tuple(c for c in codes if not any(find_language(other).embeds(c) for other in codes))


def relatives_of(code: str) -> tuple[Language, ...]:
    """The less documented languages that share much of its vocabulary."""
    return tuple(language for language in _REGISTRY if language.relative == code)


def major_codes() -> tuple[str, ...]:
    """The languages in the registry, and all others that have a two-letter code (ISO 639-1)."""
    pairs = map("".join, product(ascii_lowercase, repeat=2))
    return language_codes([*(language.code for language in _REGISTRY), *filter(is_code, pairs)])


def language_codes(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """Turn `"zh,English"`, `"zh-en"`, `"Hinglish"` or a list of such into distinct codes."""
    return tuple(dict.fromkeys(tag.partition("-")[0] for tag in language_tags(names)))


def language_tags(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """The same, but a code keeps the script that is named with it: `hi-Latn`."""
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    listed = [name for name in given if isinstance(name, str)]
    if names is not None and len(listed) < len(given):
        raise SettingError(f"languages: should be a string or a list of them, not {names!r:.80}")
    tags = (tag.partition("-") for tag in _PARSER.tags(",".join(listed)))
    return tuple(
        dict.fromkeys(
            (_BY_NAME[code].code if code in _BY_NAME else code) + hyphen + script
            for code, hyphen, script in tags
        )
    )


def language_name(code: str) -> str:
    """A name for display, also for labels that are no language, such as `mixed`."""
    try:
        language = find_language(code)
    except LanguageError:
        return code
    return language.name if language.code == code else code
