"""Choose among the language adapters of an MMS model, as in `facebook/mms-1b-all#hin`."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Self

import langcodes
from langcodes.data_dicts import MACROLANGUAGES, NORMALIZED_MACROLANGUAGES
from pydantic import BaseModel, TypeAdapter

from plait.errors import FileError, LanguageError, ModelError
from plait.files import write_text
from plait.models.cache import conversions_of
from plait.models.cards import read_json, read_object
from plait.models.hub import download
from plait.models.layout import CONFIG
from plait.text.languages import LINGUA_FRANCA, find_language

logger = logging.getLogger(__name__)

VOCABULARY = "vocab.json"
_RECORD = "adapters.json"
_NAME = re.compile(r"\w[\w-]{0,63}")  # it becomes part of a file's name
_MAX_LISTED = 24
# The member that a macrolanguage stands for. No one Quechua can stand for the others.
_USUAL_MEMBERS = {macro: member for member, macro in NORMALIZED_MACROLANGUAGES.items()} | {
    "ms": "zlm",
    "no": "nob",
    "qu": "",
}
_SCRIPTS = {
    "Arab": "arabic",
    "Cans": "syllabics",
    "Cyrl": "cyrillic",
    "Deva": "devanagari",
    "Ethi": "ethiopic",
    "Latn": "latin",
}


class AdapterRecord(BaseModel):
    """Kept with a conversion, so that choosing its adapter again needs no download."""

    version: int = 1
    chosen: str = ""
    names: tuple[str, ...] = ()

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / _RECORD
        return read_json(path, TypeAdapter(cls)) if path.exists() else cls()

    def save(self, folder: Path) -> None:
        write_text(folder / _RECORD, self.model_dump_json())

    @property
    def languages(self) -> tuple[str, ...]:
        """The adapter's language, and English too where Latin letters can only be that."""
        try:
            iso = self.chosen.partition("-")[0]
            is_usual = _USUAL_MEMBERS.get(MACROLANGUAGES.get(iso, "")) == iso
            language = find_language(MACROLANGUAGES[iso] if is_usual else iso)
        except LanguageError:  # a fine-tuned adapter can have any name
            return ()
        is_latin = "Latn" in language.scripts or self.chosen.endswith("script_latin")
        return (language.code,) if is_latin else (language.code, LINGUA_FRANCA)


def adapter_file(adapter: str) -> str:
    return f"adapter.{adapter}.safetensors"


def split_suffix(name: str) -> tuple[str, str]:
    """A model's name or folder, and what follows its `#`. A folder's own name may hold one."""
    if "#" not in name or Path(name).expanduser().is_dir():
        return name, ""
    model, _, suffix = name.rpartition("#")
    return (model, suffix.strip()) if model else (name, "")


def with_language(name: str, languages: Sequence[str]) -> str:
    """Add a suffix for the first language other than English, if the model needs one."""
    if not languages or split_suffix(name)[0] != name:
        return name
    with suppress(FileError, ModelError):  # loading it will say what is wrong
        if len(adapter_names(name)) > 1:
            return f"{name}#{min(languages, key=lambda code: code == LINGUA_FRANCA)}"
    return name


def choose_adapter(name: str) -> tuple[str, str]:
    """The model without its suffix, and its adapter, which is empty if it has none."""
    model, wanted = split_suffix(name)
    names = adapter_names(model)
    if not wanted and len(names) <= 1:
        return model, "".join(names)
    if not names:
        raise ModelError(f"{model}: it has no adapter for each language; leave out #{wanted}")
    if not wanted:
        raise ModelError(
            f"{model}: it has an adapter for each of {len(names):,} languages; "
            f"choose one with --languages, or as in {model}#{'hin' if 'hin' in names else names[0]}"
        )
    matches, near = _candidates(wanted, names)
    if len(matches) != 1:
        choices = matches or near or names
        listed = ", ".join(choices[:_MAX_LISTED]) + ", ..." * (len(choices) > _MAX_LISTED)
        raise ModelError(
            f"{model}: it has {'several adapters' if matches else 'no adapter'} for {wanted!r}; "
            f"give {model}#NAME, where NAME is one such as {listed}"
        )
    if matches != [wanted]:
        logger.info("Using the adapter %s of %s.", matches[0], model)
    return model, matches[0]


def adapter_names(model: str) -> tuple[str, ...]:
    """The languages of a wav2vec 2.0 checkpoint that has a vocabulary for each."""
    folder = Path(model).expanduser()
    is_local = folder.is_dir()
    if not is_local and (conversions := conversions_of(model, _RECORD)):
        return AdapterRecord.load(conversions[0]).names
    folder = folder if is_local else download(model, files=[CONFIG])
    if read_object(folder / CONFIG).get("model_type") != "wav2vec2":
        return ()
    folder = folder if is_local else download(model, files=[VOCABULARY])
    entries = read_object(folder / VOCABULARY).items()
    return tuple(sorted(k for k, v in entries if isinstance(v, dict) and _NAME.fullmatch(k)))


def _candidates(wanted: str, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The adapters that a code or a name can mean, and those that are spelled nearly so."""

    def varieties(iso: str) -> list[str]:
        return [name for name in names if iso in (name.lower(), name.lower().partition("-")[0])]

    matches = varieties(wanted.lower())
    near = varieties(wanted.lower().partition("-")[0]) or get_close_matches(wanted, names, 8)
    if wanted in names:
        return [wanted], near
    try:
        language = find_language(wanted)
    except LanguageError:
        return matches, near
    code = language.code
    matches = (
        matches
        or varieties(code)
        or varieties(langcodes.get(code, normalize=False).to_alpha3())
        or varieties(_USUAL_MEMBERS.get(code, ""))
    )
    members = [name for name in names if MACROLANGUAGES.get(name.partition("-")[0]) == code]
    script = f"-script_{_SCRIPTS.get(language.scripts[0])}"
    return [name for name in matches if name.endswith(script)] or matches, members or near
