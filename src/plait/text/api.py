"""Word-level language identification for text, as `plait tag` does it."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from plait.corpus.arguments import StrPath, as_path
from plait.corpus.manifest import read_lines, read_manifest
from plait.corpus.text_sources import checked_output
from plait.errors import FileError, SettingError, UsageError
from plait.files import command_scope
from plait.lexicon.romanisation.tagging import romanised_tagger
from plait.text.languages import language_codes, language_tags
from plait.text.loading import load_tagger
from plait.text.script_tags import as_written_in
from plait.text.tagger import Tagger, tag_with, tag_words
from plait.text.words import is_attached, word_bounds
from plait.types.spans import MIXED, Part


@dataclass(frozen=True, slots=True)
class TaggedWord:
    """A word as displayed, with its punctuation. A `mixed` one may have `parts`."""

    text: str
    language: str
    parts: tuple[Part, ...] = ()
    attached: bool = False  # no space comes before it, as inside a phrase of Thai

    def to_dict(self) -> dict[str, Any]:
        entry: dict[str, Any] = {"text": self.text, "language": self.language}
        if self.parts:
            entry["parts"] = list(map(asdict, self.parts))
        if self.attached:
            entry["attached"] = True
        return entry


class TaggedText(list[TaggedWord]):
    """The words of one utterance."""

    def to_dict(self) -> dict[str, Any]:
        """A line of `plait tag --json`."""
        return {"words": [word.to_dict() for word in self]}


@dataclass(frozen=True)
class TaggerTraining:
    """A trained tagger, and what it was trained on."""

    tagger: Tagger
    path: Path | None
    words: int
    left_out: list[str]  # the ids of utterances whose tags the word lists contradict

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": self.path and str(self.path),
            "languages": list(self.tagger.languages),
            "words": self.words,
            "left_out": self.left_out,
        }


def tag(
    text: str,
    languages: str | Iterable[str] | None = None,
    *,
    tagger: StrPath | Tagger | None = None,
) -> TaggedText:
    """Give each word of an utterance its language.

    Name the `languages`, or give a `tagger`: a file from `train_tagger`, or a loaded one.
    """
    [words] = tag_many([text], languages, tagger=tagger)
    return words


def tag_many(
    texts: Iterable[str] | StrPath,
    languages: str | Iterable[str] | None = None,
    *,
    tagger: StrPath | Tagger | None = None,
) -> Iterator[TaggedText]:
    """Yield what `tag` gives for each utterance, in order. The tagger is loaded once.

    `texts` are strings, or the path of a manifest or of a text with one utterance a line.
    """
    tags = language_tags(languages)
    codes, trained = language_codes(tags), load_tagger(tagger)
    if not (codes or trained):
        raise UsageError("name the text's languages, as in --languages es,en")
    if isinstance(texts, str | PathLike):
        texts = read_lines(Path(texts))
        tags = as_written_in(texts, tags)
    elif not isinstance(texts, Iterable):
        raise SettingError(f"texts: should be strings or a path, not {texts!r:.80}")
    trained = trained or romanised_tagger(tags)
    return (_tagged(text, codes, trained) for text in texts)


@command_scope()
def train_tagger(
    manifest: StrPath,
    output: StrPath | None = None,
    *,
    languages: str | Iterable[str] | None = None,
    overwrite: bool = False,
) -> TaggerTraining:
    """Fit a linear-chain CRF to a manifest's `tags` column, and save it to any `output`.

    Words that are tagged with none of the `languages` are passed over.
    """
    from plait.corpus.tagged import tagged_sentences
    from plait.text.crf import TrainedTagger

    codes, manifest = language_codes(languages), as_path("manifest", manifest)
    path = checked_output(output, [manifest], overwrite=overwrite)
    sentences, left_out = tagged_sentences(read_manifest(manifest), codes)
    if len({label for _, labels in sentences for label in labels} - {MIXED}) < 2:
        raise FileError(f"{manifest}: training needs a tags column with two languages or more")
    tagger = TrainedTagger.train(sentences)
    if path:
        tagger.save(path)
    return TaggerTraining(tagger, path, sum(len(words) for words, _ in sentences), left_out)


def _tagged(text: str, languages: tuple[str, ...], trained: Tagger | None) -> TaggedText:
    if not isinstance(text, str):
        raise SettingError(f"text: should be a string, not {text!r:.80}")
    bounds = word_bounds(text)
    words = [text[start:end] for start, end in bounds]
    labels = tag_with(trained, words) if trained else tag_words(words, languages)
    return TaggedText(
        TaggedWord(word, label.language, label.parts, is_attached(text, start))
        for word, label, (start, _) in zip(words, labels, bounds, strict=True)
    )
