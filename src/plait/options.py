"""The options of a transcription, from which every interface takes its settings."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from plait.audio import SAMPLE_RATE, PcmEncoding
from plait.errors import UsageError
from plait.settings import setting, settings_of
from plait.text.chinese import HAN_SCRIPTS, ChineseScript
from plait.text.languages import find_language, language_codes, language_tags
from plait.text.script_tags import script_tags, scripts_asked

DEFAULT_MODEL = "turbo"
LIVE_MODEL = "small"  # the largest that keeps up on two CPU cores
ALIGNING_MODEL = "small"

# Groups of options that some interfaces leave out.
RUNTIME = ("device", "threads")  # they do not change the result
MODELS = ("model", "tagger", "lm", "lm_weight", "translator")  # a server's client cannot choose
FOR_FILES = ("channels", "track")
TRANSLATION = ("translate_to", "translator")
SPEAKERS = ("speakers", "speaker_names")

AUTO = "auto"  # as the number of speakers
MAX_SPEAKERS = 50


class Channels(StrEnum):
    MIX = "mix"
    SEPARATE = "separate"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


def _strings(value: object) -> list[str]:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(item is None or isinstance(item, str) for item in items):
        raise ValueError("should be a string or a list of strings")
    return [str(item) for item in items if item]


def _keywords(value: object) -> tuple[str, ...]:
    pieces = (piece for text in _strings(value) for piece in re.split("[,，、\n]", text))
    return tuple(dict.fromkeys(filter(None, (" ".join(piece.split()) for piece in pieces))))


def _speakers(value: object) -> str | None:
    if value is None:
        return None
    if (count := str(value).strip().lower()) == AUTO:
        return AUTO
    if not (count.isdecimal() and 1 <= int(count) <= MAX_SPEAKERS):
        raise ValueError(f"should be auto, or a number from 1 to {MAX_SPEAKERS}")
    return str(int(count))


def _scripts(value: object) -> tuple[str, ...]:
    if not all("-" in tag for tag in language_tags(_strings(value))):
        raise ValueError("should name each language with its script, as in hi-Latn")
    return script_tags(_strings(value))


_LANGUAGES = BeforeValidator(lambda value: language_tags(_strings(value)))
_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_NAME = BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value)
_FILE = BeforeValidator(lambda value: value or None)


@dataclass(frozen=True)
class Options:
    """The options are plain values, so they can be compared, recorded and sent to a worker."""

    model: Annotated[str, _NAME] = setting(
        DEFAULT_MODEL,
        flags=("--model", "-m"),
        help="The recognizer: tiny, base, small, turbo, a Hugging Face name, a folder or a server.",
    )
    languages: Annotated[tuple[str, ...], _LANGUAGES] = setting(
        (),
        flags=("--languages", "-l"),
        metavar="zh,en",
        help="The codes or names of the languages. Without them, plait finds the languages. "
        "hi-Latn asks for Hindi in Latin letters.",
    )
    scripts: Annotated[tuple[str, ...], BeforeValidator(_scripts)] = setting(
        (), metavar="hi-Latn", help="The script to write a language in, without declaring it."
    )
    keywords: Annotated[tuple[str, ...], BeforeValidator(_keywords)] = setting(
        (), flags=("--keywords", "-k"), metavar="A,B", help="Names and terms to spell as given."
    )
    prompt: str = setting("", help="Text in the style of the speech, or what was said before it.")
    verbatim: bool = setting(False, help="Keep fillers and repetitions, as they were said.")
    speakers: Annotated[str | None, BeforeValidator(_speakers)] = setting(
        None, metavar="auto|N", help="Say who spoke: auto, or the number of speakers."
    )
    speaker_names: Annotated[tuple[str, ...], BeforeValidator(_keywords)] = setting(
        (),
        metavar="A,B",
        help="Names for the speakers in the order in which they first speak, or for the channels.",
    )
    tagger: Annotated[Path | None, _FILE] = setting(
        None, help="A word-language tagger from `plait tag --train`."
    )
    lm: Path | None = setting(None, help="A language model's file, to guide the search.")
    lm_weight: float | None = setting(
        None, min=0, max=10, help="The language model's weight, from `plait lm tune`."
    )
    translate_to: str | None = setting(
        None, flags=("--translate-to", "-t"), metavar="en", help="Add a translation."
    )
    translator: Annotated[str | None, _NAME] = setting(
        None, help="The translator: google, or a translation model's name or folder."
    )
    chinese: Annotated[ChineseScript | None, _ANY_CASE] = setting(
        None, help="The characters of Chinese: by default simplified, but Cantonese traditional."
    )
    channels: Annotated[Channels, _ANY_CASE] = setting(
        Channels.MIX, help="Mix the channels, or keep them separate, as for the sides of a call."
    )
    track: int | None = setting(
        None, min=1, help="The audio track to read, from 1. Without it, the default one."
    )
    device: Annotated[Device, _ANY_CASE] = setting(Device.AUTO, help="Where the model runs.")
    threads: int = setting(0, min=0, max=1024, help="The CPU threads to use; 0 takes up to four.")

    def __post_init__(self) -> None:
        if self.lm_weight is not None and not self.lm:
            raise UsageError("a language model's weight needs a language model")
        # Engines are told plain codes, so a script that was named with its language moves out.
        if tags := script_tags(self.languages):
            scripts = scripts_asked(self.scripts) | scripts_asked(tags)
            object.__setattr__(self, "scripts", tuple(map("-".join, scripts.items())))
            object.__setattr__(self, "languages", language_codes(self.languages))

    @property
    def language_tags(self) -> tuple[str, ...]:
        """The declared languages, each with any script that was asked for."""
        tags = {tag.partition("-")[0]: tag for tag in self.scripts}
        return tuple(tags.get(code, code) for code in self.languages)

    def characters_of(self, code: str) -> ChineseScript:
        """The characters that a language of China is written in."""
        asked = HAN_SCRIPTS.get(scripts_asked(self.scripts).get(code, ""))
        return asked or self.chinese or HAN_SCRIPTS[find_language(code).characters]

    @property
    def characters(self) -> ChineseScript:
        """Those of the transcript as a whole, which a translation into Chinese follows."""
        declared = (code for code in self.languages if find_language(code).is_chinese)
        return self.characters_of(next(declared, "zh"))

    def to_dict(self) -> dict[str, Any]:
        """Those that can change a result and differ from the default, as values for JSON."""
        return {
            field.name: list(value) if isinstance(value, tuple) else _plain(value)
            for field in settings_of(self, RUNTIME)
            if (value := getattr(self, field.name)) != field.default
        }


@dataclass(frozen=True)
class RawFormat:
    """The format of live audio, which has no header to give it."""

    rate: int = setting(SAMPLE_RATE, help="The sample rate of audio on standard input.")
    encoding: Annotated[PcmEncoding, _ANY_CASE] = setting(
        PcmEncoding.S16LE, help="The encoding of audio on standard input."
    )
    channels: int = setting(1, help="The number of channels on standard input. They are mixed.")


def _plain(value: object) -> object:
    return str(value) if isinstance(value, Path | StrEnum) else value
