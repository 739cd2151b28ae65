"""Segment running text into words as they are displayed."""

import regex

from plait.types.spacing import UNSPACED, WIDE_PUNCTUATION

# The letters of the other scripts without spaces, whose unit is the grapheme cluster.
CLUSTERED = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]&&[\p{L}\p{M}]]"
TSHEG = "\u0f0b"  # ends each syllable of Tibetan
_CLUSTERED_RUN = rf"{CLUSTERED}(?:\.?{CLUSTERED}|[\p{{M}}\u200c\u200d])*"  # with dots, as in พ.ศ.
_CLOSING = r"[[\p{P}\u200b]--\p{Ps}--\p{Pi}]"  # with the zero-width space that may follow a word

_PIECE = regex.compile(
    rf"""(?P<opening>[\p{{Ps}}\p{{Pi}}]*)
    (?: (?P<han>\p{{Han}}+) \p{{Hiragana}}* [\p{{P}}--\p{{Ps}}--\p{{Pi}}]*
      | [{UNSPACED}--\p{{Han}}]+ [\p{{P}}--\p{{Ps}}--\p{{Pi}}]*
      | \p{{P}}{{0,3}}+ (?P<clustered>{_CLUSTERED_RUN}) {_CLOSING}*
      | [^\s{UNSPACED}{WIDE_PUNCTUATION}{CLUSTERED}]+ [[{WIDE_PUNCTUATION}]&&\p{{P}}--\p{{Ps}}]*
      | \S
    )""",
    regex.VERBOSE | regex.V1,
)
_ATTACHED = regex.compile(
    rf"(?<=\S)\p{{P}}*+{CLUSTERED}|(?<={CLUSTERED}[\p{{P}}\p{{M}}\p{{Cf}}]*)", regex.V1
)
# These match backwards from the end of a word, which takes linear time.
_ENDS_SENTENCE = regex.compile(
    r"(?r)(?:(?<!\b\p{Lu}|\b(?:Mrs?|Ms|Dr|Sra?|St))\.|[?!。？！।॥؟۔။។៕])\p{P}*"
)
_ENDS_CLAUSE = regex.compile(r"(?r)[,;:，、；：،၊།]\p{P}*")


def dictionary_words(run: str) -> list[str]:
    """Segment Thai, Lao, Khmer or Burmese by ICU's dictionaries. A mark stays with its word."""
    from icu4py.breakers import WordBreaker  # loads dictionaries, which other text never needs

    words: list[str] = []
    for piece in WordBreaker(run, "und"):
        if words and not (piece[0].isalpha() and words[-1][-1] != "."):
            words[-1] += piece
        else:
            words.append(piece)
    return words


def _han_words(run: str) -> list[str]:
    import rjieba  # loads a dictionary, which text without Han never needs

    return list(rjieba.cut(run))


_SEGMENTERS = {"han": _han_words, "clustered": dictionary_words}


def word_bounds(text: str) -> list[tuple[int, int]]:
    """Cut at spaces, and between words in scripts that have none. Punctuation stays on its word."""
    bounds = []
    for piece in _PIECE.finditer(text):
        start, end = piece.span()
        if (script := piece.lastgroup) in _SEGMENTERS:
            cut = piece.start(script)
            for word in _SEGMENTERS[script](piece[script])[:-1]:
                cut += len(word)
                bounds.append((start, cut))
                start = cut
        bounds.append((start, end))
    return bounds


def split_words(text: str) -> list[str]:
    return [text[start:end] for start, end in word_bounds(text)]


def is_attached(text: str, start: int) -> bool:
    """Whether the word at `start` follows the last with no space, in Thai and its like.

    These scripts put spaces between phrases, so unlike in Chinese the words alone do not tell.
    """
    return bool(_ATTACHED.match(text, start))


def ends_sentence(word: str) -> bool:
    return bool(_ENDS_SENTENCE.match(word))


def ends_clause(word: str) -> bool:
    return bool(_ENDS_CLAUSE.match(word))
