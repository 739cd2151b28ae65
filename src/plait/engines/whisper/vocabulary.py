"""Whisper's tokens: pieces of UTF-8, which may hold only part of a character."""

import codecs
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plait.engines.whisper.added_tokens import added_language_tokens, listed_languages
from plait.errors import ModelError
from plait.models.weights import read_tokenizer
from plait.text.languages import find_language
from plait.text.scripts import foreign_characters

# The byte-level tokenizer shows printable Latin-1 bytes as themselves, and the rest from U+0100 up.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_TO_LATIN_1 = dict(enumerate(sorted(set(range(0x100)) - set(_PRINTABLE)), start=0x100))
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_CONTROLS = ("endoftext", "startoftranscript", "translate", "transcribe", "notimestamps")
_CACHED_MASKS = 64
CACHED_VOCABULARIES = 4
_WELL_COVERED_SCRIPTS = {"Latn", "Cyrl", "Hani", "Hang"}


def has_byte_level_tokens(language: str) -> bool:
    """Whether Whisper has so few tokens for its script that it writes nearly byte by byte."""
    return _WELL_COVERED_SCRIPTS.isdisjoint(find_language(language).scripts)


class Vocabulary:
    def __init__(self, path: Path, size: int, suppressed: Sequence[int] = ()) -> None:
        """`size` counts the model's outputs, and `suppressed` lists symbols that are no speech."""
        self._tokenizer = read_tokenizer(path)
        self._tokenizer.encode_special_tokens = True  # a keyword such as <|en|> stays text
        self._ids: dict[str, int] = self._tokenizer.get_vocab()
        if not all(f"<|{name}|>" in self._ids for name in _CONTROLS):
            raise ModelError(f"{path}: not Whisper's tokenizer; copy it from the original model")
        if len(self._ids) > size:
            raise ModelError(
                f"{path}: it has {len(self._ids)} tokens and the model only {size}; "
                "copy it from the original model"
            )
        names = sorted(self._ids, key=self._ids.__getitem__)
        self.size = size
        self.end = self.control("endoftext")
        self.pieces = self._pieces(names)  # for each token; empty for one that is not text
        languages = range(self.control("startoftranscript") + 1, self.control("translate"))
        # By plait's codes, which are Whisper's own but for Javanese.
        self.language_tokens = {names[t][2:-2].replace("jw", "jv"): t for t in languages}
        self.added_languages: tuple[str, ...] = ()  # those that came with fine-tuning
        self._tuned_tokens: dict[str, int] = {}  # what those and others are transcribed under
        added = added_language_tokens(self._ids, listed_languages(path.parent), size)
        for codes, token in sorted(added, key=lambda entry: (len(entry[0]), entry[1])):
            self._add_language_token(codes, token)
        self.no_speech = self.control("notimestamps") - 1  # its name differs between models
        self._suppressed = [token for token in suppressed if 0 <= token < size]
        self.writable = lru_cache(_CACHED_MASKS)(self._writable)

    def control(self, name: str) -> int:
        return self._ids[f"<|{name}|>"]

    def prompt(self, language: str, text: str = "", task: str = "transcribe") -> tuple[int, ...]:
        """The tokens that start a decode. `text` is given as if it had been said just before."""
        before = [self.control("startofprev"), *self.encode(text)] if text else []
        tuned = self._tuned_tokens.get(language) if task == "transcribe" else None
        start = self.control("startoftranscript"), tuned or self.language_tokens[language]
        return (*before, *start, self.control(task), self.control("notimestamps"))

    def where(self, condition: Callable[[bytes], object]) -> NDArray[np.bool_]:
        """A mask over the model's outputs, of the text tokens whose bytes meet a condition."""
        return np.array([bool(piece and condition(piece)) for piece in self.pieces])

    def encode(self, text: str) -> list[int]:
        return self.encode_piece(f" {text}")

    def encode_piece(self, text: str) -> list[int]:
        """Without the space that starts a text."""
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def ending(self, text: str, tokens: int) -> str:
        """As much of the end of `text` as takes that many tokens."""
        kept = self.encode(text)[-tokens:] if tokens else []
        return self.text(kept).strip()

    def text(self, tokens: Sequence[int]) -> str:
        """Without the bytes of any character that is not whole."""
        return b"".join(self.pieces[token] for token in tokens).decode(errors="ignore")

    def decode(self, tokens: Sequence[int]) -> tuple[str, list[range]]:
        """Return the text, and for each character the tokens that its bytes came from."""
        pieces = [self.pieces[token] for token in tokens]
        owners = [index for index, piece in enumerate(pieces) for _ in piece]
        # Escaping keeps one character for each stray byte, so that the offsets hold.
        text = b"".join(pieces).decode(errors="surrogateescape")
        ends = [0, *accumulate(len(char.encode(errors="surrogateescape")) for char in text)]
        sources = [range(owners[ends[i]], owners[ends[i + 1] - 1] + 1) for i in range(len(text))]
        return text, sources

    def _pieces(self, names: Sequence[str]) -> list[bytes]:
        """Text tokens come before the control tokens, and fine-tuning may add more after them."""
        added = self._tokenizer.get_added_tokens_decoder()
        pieces = [b""] * self.size
        for token, name in enumerate(names):
            if token >= self.end and name.startswith("<|") and name.endswith("|>"):
                continue
            if token < self.end or token not in added:
                pieces[token] = name.translate(_TO_LATIN_1).encode("latin-1")
            elif not added[token].special:
                pieces[token] = name.encode()
        return pieces

    def _add_language_token(self, codes: tuple[str, ...], token: int) -> None:
        """The first token for a language counts. A pair's is not for the one that is embedded."""
        for code in codes:
            if code not in self.language_tokens:
                self.language_tokens[code] = token
                self.added_languages += (code,)
            if not any(find_language(other).embeds(code) for other in codes):
                self._tuned_tokens.setdefault(code, token)

    def _writable(self, languages: tuple[str, ...]) -> NDArray[np.bool_]:
        """The tokens that write, or can go on to write, only the scripts of `languages`."""
        foreign = foreign_characters(languages)
        plane = "".join(map(chr, [*range(0x80, 0xD800), *range(0xE000, 0x10000)]))
        allowed = [char.encode() for char in foreign.sub("", plane) if not char.isspace()]
        openings = {data[:size] for data in allowed for size in range(1, len(data))} | {b""}

        def is_writable(piece: bytes) -> bool:
            piece = piece.lstrip(_CONTINUATION_BYTES)
            text, used = codecs.utf_8_decode(piece, "replace")
            return not foreign.search(text) and piece[used:] in openings

        mask = self.where(is_writable)
        mask[self._suppressed] = False
        return mask
