"""A text translation model on this machine."""

from collections.abc import Callable
from dataclasses import dataclass

import ctranslate2
import langcodes
import regex

from plait.audio import Samples
from plait.checkpoints.cache import Kind, converted
from plait.checkpoints.weights import read_json, read_tokenizer
from plait.errors import LanguageError, ModelError, TranslationError
from plait.text.languages import find_language, language_name
from plait.transcript import Segment
from plait.translation import Translator, source_language, t5

_MAX_TOKENS = 400
_END = "</s>"


class TextModel:
    """Each family is told the languages in its own way, which its vocabulary gives away."""

    def __init__(self, name: str, threads: int, on_progress: Callable[[float], None]) -> None:
        self.name = name
        folder = converted(name, Kind("translation", t5.convert), "int8", on_progress)
        try:
            self._network = ctranslate2.Translator(str(folder), intra_threads=threads)
            tasks = read_json(folder / t5.TASKS)
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{name}: cannot load it as a translation model: {error}") from error
        self._tokenizer = read_tokenizer(folder / "tokenizer.json")
        self._tokenizer.encode_special_tokens = True  # a word such as </s> stays text
        tokens = sorted(self._tokenizer.get_vocab())
        self._madlad = _by_language(tokens, r"<2([a-z]{2,3})>")
        self._nllb = _by_language(tokens, r"([a-z]{3})_[A-Z][a-z]{3}")
        pairs = (regex.fullmatch(r"translation_(\w+)_to_(\w+)", task) for task in tasks)
        self._pairs = {(pair[1], pair[2]) for pair in pairs if pair}

    @property
    def targets(self) -> tuple[str, ...] | None:
        """None where the model does not say."""
        return tuple(self._madlad or self._nllb or sorted({to for _, to in self._pairs})) or None

    def reads(self, source: str, target: str) -> bool:
        if self._nllb:
            return source in self._nllb
        return bool(self._madlad) or not self._pairs or (source, target) in self._pairs

    def translate(self, text: str, source: str, target: str) -> str:
        forced: list[str] = []
        if self._nllb:
            tokens, forced = [self._nllb[source], *self._tokens(text)], [self._nllb[target]]
        elif self._madlad:
            tokens = ["▁", self._madlad[target], *self._tokens(text)]
        else:
            task = f"translate {language_name(source)} to {language_name(target)}"
            tokens = self._tokens(f"{task}: {text}")
        if len(tokens) > _MAX_TOKENS:
            raise TranslationError(f"the sentence is too long for {self.name}")
        if tokens.count("<unk>") > 1:
            raise TranslationError(f"{self.name} cannot read {language_name(source)}")
        [result] = self._network.translate_batch(
            [[*tokens, _END]],
            [forced] if forced else None,
            beam_size=4,
            max_decoding_length=20 + 3 * len(tokens),
        )
        ids = map(self._tokenizer.token_to_id, result.hypotheses[0][len(forced) :])
        return str(self._tokenizer.decode([index for index in ids if index is not None]))

    def _tokens(self, text: str) -> list[str]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [str(self._tokenizer.id_to_token(index)) for index in ids]


@dataclass(frozen=True)
class ModelTranslator:
    model: TextModel
    target: str
    english: Callable[[], Translator]  # the way round, for a model that reads only English

    def __post_init__(self) -> None:
        if (known := self.model.targets) and self.target not in known:
            only = f", only to {', '.join(map(language_name, known))}" if len(known) < 10 else ""
            raise LanguageError(
                f"{self.model.name} does not translate to {language_name(self.target)}{only}"
            )

    def translate(self, segment: Segment, samples: Samples) -> str:
        source, text = source_language(segment, self.target), segment.text
        present = {word.language for word in segment.words} - {self.target, "mixed", "und"}
        if not all(self.model.reads(code, self.target) for code in {source, *present}):
            if not self.model.reads("en", self.target):
                raise TranslationError(f"{self.model.name} cannot read {language_name(source)}")
            source, text = "en", self.english().translate(segment, samples)
        return self.model.translate(text, source, self.target)


def _by_language(tokens: list[str], pattern: str) -> dict[str, str]:
    """The tokens that name languages, by plait's codes. Of two scripts, the first is taken."""
    found: dict[str, str] = {}
    for match in filter(None, map(regex.compile(pattern).fullmatch, tokens)):
        if langcodes.tag_is_valid(match[1]):
            code = langcodes.standardize_tag(match[1], macro=True)
            found.setdefault(find_language(code).code, match[0])
    return found
