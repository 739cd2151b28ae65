"""The public functions, one for each `plait lexicon` command."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from plait.corpus.arguments import StrPath, as_path
from plait.corpus.text_sources import TextInput, as_list, checked_output, text_sources
from plait.errors import FileError, UsageError
from plait.files import command_scope
from plait.lexicon import store
from plait.lexicon.building import Builder, LexiconCoverage, measure_coverage
from plait.lexicon.entries import Lexicon
from plait.lexicon.merging import Merge, PhoneMergeSettings, by_distance, by_ipa
from plait.lexicon.sources import Sources, count_words
from plait.settings import takes_settings, validated
from plait.text.languages import language_codes
from plait.text.loading import load_tagger
from plait.text.tokens import Tokenizer

Files = StrPath | Iterable[StrPath] | None


@dataclass(frozen=True)
class BuiltLexicon:
    lexicon: Lexicon = field(repr=False)
    unpronounced: list[str]
    coverage: dict[str, LexiconCoverage]  # by language

    def to_dict(self) -> dict[str, Any]:
        return {
            "words": len(self.lexicon.by_word),
            "entries": len(self.lexicon.entries),
            "unpronounced": self.unpronounced,
            "coverage": {code: asdict(counts) for code, counts in self.coverage.items()},
        }


@dataclass(frozen=True)
class MergedLexicon:
    lexicon: Lexicon = field(repr=False)
    phones: int  # how many are distinct after merging

    def to_dict(self) -> dict[str, Any]:
        return {"phones": self.phones, "merged": list(map(list, self.lexicon.merged))}


@dataclass(frozen=True)
class LexiconUpdate:
    added: int  # pronunciations
    unpronounced: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@command_scope()
def build(
    text: TextInput | None = None,
    *,
    languages: str | Iterable[str] | None = None,
    dictionary: Files = None,
    entries: Files = None,
    accent: Files = None,
    coverage: TextInput | None = None,
    letters: str = "",
    tagger: StrPath | None = None,
    output: StrPath | None = None,
    kaldi: bool = False,
    overwrite: bool = False,
) -> BuiltLexicon:
    """Build a lexicon from dictionaries, the user's entries and grapheme-to-phoneme rules.

    `text` is a file, a list of files, or a list of utterances, and all its words go in. The name of
    a `dictionary` or of `entries` may end in `:LANGUAGE`. `accent` adds variants by a rule file.
    The result says how much of the `coverage` text is covered, or else of `text`.
    `kaldi` writes Kaldi's `lexicon.txt` to `output`, in place of plait's table.
    """
    if not (codes := language_codes(languages)):
        raise UsageError("name the languages, as in --languages zh,en")
    texts, test_texts = text_sources("text", text), text_sources("coverage", coverage)
    sources = Sources(
        _names("dictionary", dictionary), _names("entries", entries), _names("accent", accent)
    )
    if not (texts or sources.dictionaries or sources.entries):
        raise UsageError("give a text, a --dictionary or --entries")
    inputs = [*texts, *sources.paths, *test_texts]
    path = checked_output(output, inputs, overwrite=overwrite)
    word_tagger, tokenizer = load_tagger(tagger), Tokenizer(letters)
    words = count_words(texts, codes, word_tagger, tokenizer)
    test_words = count_words(test_texts, codes, word_tagger, tokenizer) if test_texts else words
    builder = Builder(Lexicon(codes, (), tokenizer=tokenizer))
    builder.add_words(words)
    lexicon, unpronounced = sources.complete(builder)
    if not lexicon.entries:
        raise FileError(f"{inputs[0]}: has no words in {', '.join(codes)}")
    _save(lexicon, path, kaldi=kaldi)
    return BuiltLexicon(lexicon, unpronounced, measure_coverage(lexicon, test_words))


@takes_settings(PhoneMergeSettings)
@command_scope()
def merge(
    lexicon: StrPath | Lexicon | BuiltLexicon,
    *,
    model: StrPath | None = None,
    output: StrPath | None = None,
    kaldi: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> MergedLexicon:
    """Merge phones across languages, by IPA symbol or by the Gaussians of a hybrid `model`."""
    chosen = validated(PhoneMergeSettings, settings)
    if (chosen.phones == Merge.DISTANCE) != bool(model):
        raise UsageError("--phones distance and --model go together")
    source = lexicon.lexicon if isinstance(lexicon, BuiltLexicon) else lexicon
    source = source if isinstance(source, Lexicon) else as_path("lexicon", source)
    path = checked_output(output, [source], overwrite=overwrite)
    loaded = source if isinstance(source, Lexicon) else store.load(source)
    groups = by_ipa(loaded.phones) if chosen.phones == Merge.IPA else ()
    if model:
        from plait.engines.hybrid.folder import load_gaussians

        known = load_gaussians(as_path("model", model))
        if not (gaussians := {phone: known[phone] for phone in loaded.phones if phone in known}):
            name = source if isinstance(source, Path) else "the lexicon"
            raise FileError(f"{model}: has none of the phones of {name}")
        groups = by_distance(gaussians, chosen.distance)
    merged = replace(loaded, merged=groups)
    _save(merged, path, kaldi=kaldi)
    return MergedLexicon(merged, len(merged.phones) - sum(len(group) - 1 for group in groups))


@command_scope()
def add(model: StrPath, entries: Files = None, *, lm: StrPath | None = None) -> LexiconUpdate:
    """Add words to a hybrid model's folder, or replace its language model, without retraining."""
    sources = Sources(entries=_names("entries", entries))
    if not (sources.entries or lm):
        raise UsageError("give a file of words, or --lm")
    from plait.engines.hybrid.updating import add_entries

    folder = as_path("model", model)
    return LexiconUpdate(*add_entries(folder, sources, as_path("lm", lm) if lm else None))


def _names(option: str, files: Files) -> tuple[str, ...]:
    """Strings stay as they are written, since `./cmudict` is not `cmudict`."""
    items = as_list(files)
    return tuple(item if isinstance(item, str) else str(as_path(option, item)) for item in items)


def _save(lexicon: Lexicon, path: Path | None, *, kaldi: bool) -> None:
    if path:
        (store.save_kaldi if kaldi else store.save)(lexicon, path)
