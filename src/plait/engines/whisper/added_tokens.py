"""The language tokens that fine-tuning added to Whisper, such as `<|qu|>` or `<|zh-en|>`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from plait.errors import LanguageError
from plait.models.cards import read_json
from plait.text.languages import language_codes

GENERATION_CONFIG = "generation_config.json"
_CODES = re.compile(r"<\|[a-z]{2,3}([-_+][a-z]{2,4})*\|>", re.IGNORECASE)
# Each is some language's code as well, and counts as that only if `lang_to_id` lists it.
_MARKERS = re.compile(r"<\|(bos|cls|end|eot|mix|pad|sep|sil|sot|spk|unk)\|>", re.IGNORECASE)


class _GenerationConfig(BaseModel):
    lang_to_id: dict[str, int] | None = None


def listed_languages(folder: Path) -> dict[str, int]:
    """The language tokens that a model's generation config names."""
    path = folder / GENERATION_CONFIG
    listed = path.exists() and read_json(path, TypeAdapter(_GenerationConfig)).lang_to_id
    return listed or {}


def added_language_tokens(
    ids: Mapping[str, int], listed: Mapping[str, int], size: int
) -> Iterator[tuple[tuple[str, ...], int]]:
    """Each token with its one or two languages, given the tokenizer's `ids` and `lang_to_id`."""
    built_in = range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"])
    appended = range(ids["<|notimestamps|>"] + 1, size)
    for name, token in {**listed, **ids}.items():
        # A name that the tokenizer lacks may take over the token of one of Whisper's languages.
        is_added = token in appended or (token in built_in and name not in ids)
        if is_added and (name in listed or (_CODES.fullmatch(name) and not _MARKERS.match(name))):
            with suppress(LanguageError):
                if codes := language_codes(name.strip("<|>")):
                    yield codes, token
