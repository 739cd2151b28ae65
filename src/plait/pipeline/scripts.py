"""Write words in the script that was asked for: Latin letters, or one form of Chinese."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import regex

from plait.lexicon.romanisation.romaniser import latin_marks, romaniser
from plait.text.chinese import HAN_SCRIPTS, ChineseScript, kept_traditional, to_script
from plait.text.languages import UNDETERMINED, find_language
from plait.text.script_tags import romanised_codes, script_tags, scripts_asked
from plait.text.tagger import by_script
from plait.text.words import ends_clause, ends_sentence
from plait.types.spans import MIXED, Part
from plait.types.transcript import Segment, Transcript, Word

_OTHER_LETTER = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_FIRST_LETTER = regex.compile(r"(?<=^\p{P}*)\p{Ll}")


def in_scripts(transcript: Transcript, languages: str | Iterable[str] | None) -> Transcript:
    """Switch a transcript to the scripts that `languages` name, such as `hi-Latn` or `zh-Hant`.

    `hi-Deva` gives romanised words their native spelling back. A language that is named without a
    script, or not at all, stays as it is.
    """
    tags = script_tags(languages)
    asked, latin = scripts_asked(tags), romanised_codes(tags)
    native = {code for code in asked if find_language(code).romanisation and code not in latin}
    if native and not any(_is_romanised(word, but=native) for word in transcript.words):
        native |= {MIXED, UNDETERMINED, *transcript.languages}  # with their marks and capitals

    segments = []
    last: dict[int | None, Word | None] = {}  # by channel
    for segment in transcript.segments:
        words = [_restored(w) if _languages(w) & native else w for w in segment.words]
        words = list(in_one_script(words, lambda code: HAN_SCRIPTS.get(asked.get(code, ""))))
        words = romanised(words, tags, last.get(segment.channel))
        last[segment.channel] = words[-1] if words else None
        segments.append(replace(segment, words=tuple(words)))
    return replace(transcript, segments=tuple(segments))


def in_one_script(
    words: Sequence[Word], characters_of: Callable[[str], ChineseScript | None]
) -> Iterator[Word]:
    """Convert Chinese a run at a time, as the right character depends on its neighbours."""

    def conversion(word: Word) -> tuple[ChineseScript | None, str]:
        language = None if word.language == MIXED else find_language(word.language)
        if not (language and language.is_chinese):
            return None, ""
        return characters_of(language.code), language.characters

    for (script, usual), group in groupby(words, conversion):
        if not script:
            yield from group
        elif script == HAN_SCRIPTS[usual] == ChineseScript.TRADITIONAL:
            yield from _converted(list(group), kept_traditional)
        else:
            yield from _converted(list(group), partial(to_script, script=script))


def romanised(words: Sequence[Word], tags: tuple[str, ...], previous: Word | None) -> list[Word]:
    """The words that follow `previous`, with the languages that `tags` ask for in Latin letters.

    Words in Latin letters among them get Latin punctuation too, and a sentence gets its capital.
    """
    if not (codes := romanised_codes(tags)):
        return list(words)
    # A model that writes no punctuation writes no capitals either.
    is_punctuated = any(ends_sentence(word.text) or ends_clause(word.text) for word in words)
    result = []
    for word in words:
        before = previous.text if previous else ""
        opens_sentence = ends_sentence(before) and ".." not in before if previous else is_punctuated
        if not word.native:
            new = _in_latin(word, codes, not previous or opens_sentence or ends_clause(before))
            if opens_sentence and (new != word or not previous or previous.native):
                new = _capitalised(new)
            word = word if new == word else replace(new, native=word.text)
        result.append(previous := word)
    return result


def romanised_segments(
    segments: Iterable[Segment], tags: tuple[str, ...], previous: Word | None
) -> Iterator[Segment]:
    """The same for one channel's segments."""
    for segment in segments:
        words = romanised(segment.words, tags, previous)
        previous = words[-1]
        yield replace(segment, words=tuple(words))


def warm_up_scripts(tags: tuple[str, ...]) -> None:
    for code in romanised_codes(tags):
        romaniser(code).warm_up()


def _converted(run: Sequence[Word], convert: Callable[[str], str]) -> Iterator[Word]:
    original = "".join(word.text for word in run)
    converted, offset = convert(original), 0
    in_step = len(converted) == len(original)
    for word in run:
        text = converted[offset:][: len(word.text)] if in_step else convert(word.text)
        offset += len(word.text)
        yield replace(word, text=text)


def _in_latin(word: Word, codes: tuple[str, ...], opens_clause: bool) -> Word:
    def written(piece: Word | Part) -> str:
        code = codes[0] if piece.language in (MIXED, UNDETERMINED) else piece.language
        if code in codes:
            return romaniser(code)(piece.text, opens_clause=opens_clause) or piece.text
        return piece.text if _OTHER_LETTER.search(piece.text) else latin_marks(piece.text)

    parts = tuple(replace(part, text=written(part)) for part in word.parts)
    return replace(word, text="".join(part.text for part in parts) or written(word), parts=parts)


def _capitalised(word: Word) -> Word:
    """A word that has capitals of its own, such as iPhone, keeps them."""
    if not word.text.islower():
        return word
    capital = partial(_FIRST_LETTER.sub, lambda letter: letter[0].upper())
    first = tuple(replace(part, text=capital(part.text)) for part in word.parts[:1])
    return replace(word, text=capital(word.text), parts=first + word.parts[1:])


def _restored(word: Word) -> Word:
    """A mixed word's parts are found again where its script changes."""
    if not word.native:
        return word
    codes = tuple(part.language for part in word.parts)
    parts = by_script(word.native, codes[0], codes).parts if codes else ()
    return replace(word, text=word.native, parts=parts, native=None)


def _languages(word: Word) -> set[str]:
    return {piece.language for piece in word.parts or [word]}


def _is_romanised(word: Word, but: set[str]) -> bool:
    """Whether it is a romanised word of some language other than these."""
    others = _languages(word) - but - {MIXED} if word.native else set()
    return any(find_language(code).romanisation for code in others)
