"""The scripts that a language can be asked for in, by a BCP 47 tag such as `hi-Latn`."""

from collections.abc import Iterable

import langcodes

from plait.errors import LanguageError
from plait.text.chinese import HAN_SCRIPTS
from plait.text.languages import Language, find_language, language_tags
from plait.text.scripts import script_runs

LATIN = "Latn"


def script_tags(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """The tags of the languages that are named with a script. One that plait lacks is refused."""
    tags: dict[str, str] = {}
    for tag in language_tags(names):
        code, _, script = tag.partition("-")
        if script:
            _check(find_language(code), script)
            if tags.setdefault(code, tag) != tag:
                raise LanguageError(f"{tags[code]} and {tag} ask for two scripts; give one")
    return tuple(tags.values())


def scripts_asked(names: str | Iterable[str] | None) -> dict[str, str]:
    """The same, as each script by its language's code."""
    return dict(tag.partition("-")[::2] for tag in script_tags(names))


def romanised_codes(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """The languages that are asked for in Latin letters, and have a script of their own."""
    tags = (tag.partition("-") for tag in language_tags(names))
    return tuple(c for c, _, script in tags if script == LATIN and find_language(c).romanisation)


def as_written_in(texts: Iterable[str], tags: tuple[str, ...]) -> tuple[str, ...]:
    """Mark as romanised each language that has no letter of its own script in a whole text."""
    letters = "".join({letter for text in texts for letter in text})

    def is_romanised(tag: str) -> bool:
        if "-" in tag or not find_language(tag).romanisation:
            return False
        return not any(writers for _, writers in script_runs(letters, (tag,)))

    return tuple(f"{tag}-{LATIN}" if is_romanised(tag) else tag for tag in tags)


def _check(language: Language, script: str) -> None:
    if language.is_chinese:
        scripts = [*HAN_SCRIPTS]
    elif "Hani" in language.scripts:  # written in several at once, which share a code
        scripts = []
    else:
        scripts = [*language.scripts, *[LATIN] * bool(language.romanisation)]
    usual = langcodes.get(language.code).maximize().script or LATIN
    if script not in (*scripts, usual):
        offered = " or ".join(f"{language.code}-{name}" for name in scripts or [usual])
        raise LanguageError(
            f"{language.code}-{script}: plait cannot write {language.name} in that script; "
            f"it writes {offered}"
        )
