"""A text translation model on this machine."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import ctranslate2
import langcodes
import regex

from plait.audio import Samples
from plait.errors import LanguageError, ModelError, TranslationError
from plait.models.cache import Converter, converted
from plait.models.cards import read_object
from plait.models.weights import read_tokenizer
from plait.text.chinese import ChineseScript
from plait.text.languages import language_name
from plait.translation import Translator, source_language, t5
from plait.translation.tags import (
    closest,
    code_of,
    han_script,
    in_script,
    language_tag,
    region_of,
    without_region,
)
from plait.types.transcript import Segment

KIND = Converter("translation", t5.convert)
_MAX_TOKENS = 400
_END = "</s>"
_ORIGINAL_T5 = regex.compile(r"(?i)google-t5/t5-\w+")


class TextModel:
    """Each family is told the languages in its own way, which its vocabulary gives away."""

    def __init__(self, name: str, threads: int, on_progress: Callable[[float], None]) -> None:
        self.name = name
        folder = converted(name, KIND, "int8", on_progress)
        self._tokenizer = read_tokenizer(folder / "tokenizer.json")
        try:
            self._network = ctranslate2.Translator(str(folder), intra_threads=threads)
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{name}: cannot load it as a translation model: {error}") from error
        self._tokenizer.encode_special_tokens = True  # a word such as </s> stays text
        tokens = sorted(self._tokenizer.get_vocab())
        self._madlad = _language_codes(tokens, r"<2([a-z]{2,3}(?:_[A-Z][A-Za-z]+)*)>")
        self._nllb = _language_codes(tokens, r"([a-z]{3}_[A-Z][a-z]{3})")
        tasks = read_object(folder / t5.TASKS)
        pairs = (regex.fullmatch(r"translation_(\w+)_to_(\w+)", task) for task in tasks)
        self._pairs = {(pair[1], pair[2]) for pair in pairs if pair}
        self.listed = sorted({target for _, target in self._pairs})

    def variant(self, target: str) -> str:
        """The tag of what the model writes when it is asked for `target`."""
        code = code_of(target)
        if codes := self._nllb or self._madlad:
            match = closest(target, codes)
        elif _ORIGINAL_T5.fullmatch(self.name) and code not in self.listed:
            # A fine-tuned model inherits this list, so only the originals are held to it.
            only = ", ".join(map(language_name, self.listed))
            raise LanguageError(
                f"{self.name} does not translate to {language_name(code)}, only to {only}"
            )
        else:  # it is asked by the language's name, and Chinese is converted afterwards
            match = code if han_script(target) else closest(target, [code])
        if not match:
            name = langcodes.get(target).display_name()
            raise LanguageError(f"{self.name} does not translate to {name}")
        return target if region_of(match) == region_of(target) else without_region(target)

    def is_unlisted(self, target: str) -> bool:
        """Whether the model says what it translates to, and leaves this language out."""
        codes = self._nllb or self._madlad or self.listed
        return bool(codes) and not closest(code_of(target), codes)

    def reads(self, source: str, target: str) -> bool:
        if self._nllb:
            return closest(source, self._nllb) is not None
        is_listed = code_of(target) in self.listed and not self._madlad
        return not is_listed or (source, code_of(target)) in self._pairs

    def translate(self, text: str, source: str, target: str) -> str:
        forced: list[str] = []
        source_name = language_name(code_of(source))
        if self._nllb:
            tokens = [str(closest(source, self._nllb)), *self._tokens(text)]
            forced = [str(closest(target, self._nllb))]
        elif self._madlad:
            tokens = ["▁", f"<2{closest(target, self._madlad)}>", *self._tokens(text)]
        else:
            task = f"translate {source_name} to {language_name(code_of(target))}"
            tokens = self._tokens(f"{task}: {text}")
        if len(tokens) > _MAX_TOKENS:
            raise TranslationError(f"the sentence is too long for {self.name}")
        if tokens.count("<unk>") > 1:
            raise TranslationError(f"{self.name} cannot read {source_name}")
        [result] = self._network.translate_batch(
            [[*tokens, _END]],
            [forced] if forced else None,
            beam_size=4,
            max_decoding_length=20 + 3 * len(tokens),
        )
        ids = map(self._tokenizer.token_to_id, result.hypotheses[0][len(forced) :])
        translation = self._tokenizer.decode([index for index in ids if index is not None])
        return in_script(translation, target)

    def _tokens(self, text: str) -> list[str]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [str(self._tokenizer.id_to_token(index)) for index in ids]


@dataclass(frozen=True)
class ModelTranslator:
    model: TextModel
    target: str
    english: Callable[[], Translator]  # the way round, for a model that reads only English
    chinese: ChineseScript = ChineseScript.SIMPLIFIED  # of the transcript

    def translate(self, segment: Segment, samples: Samples) -> str:
        source, text = source_language(segment, self.target), segment.native_text
        present = {word.language for word in segment.words} - {code_of(self.target), "mixed", "und"}
        if not all(self.model.reads(code, self.target) for code in {source, *present}):
            if not self.model.reads("en", self.target):
                raise TranslationError(f"{self.model.name} cannot read {language_name(source)}")
            source, text = "en", self.english().translate(segment, samples)
        return self.model.translate(text, language_tag(source, self.chinese), self.target)


def _language_codes(tokens: Iterable[str], pattern: str) -> list[str]:
    matches = filter(None, map(regex.compile(pattern).fullmatch, tokens))
    return [match[1] for match in matches if langcodes.tag_is_valid(match[1])]
