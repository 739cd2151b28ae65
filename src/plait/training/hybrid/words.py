"""The lexicon and the language model of a run, and its transcripts as Kaldi takes them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from plait.engines.hybrid.archives import write_rows
from plait.engines.hybrid.graph import LexiconFst
from plait.engines.hybrid.tokens import Token
from plait.errors import FileError, UsageError
from plait.lexicon import Entry, Lexicon, language_of, store
from plait.lexicon.building import Builder
from plait.lexicon.sources import count_words
from plait.lexicon.words import Spelling, label_of, text_of, words_of
from plait.lm.ngram import NgramModel
from plait.lm.reading import as_text
from plait.lm.vocabulary import END_ID, Scheme, Units
from plait.text.tagger import SpellingTagger
from plait.training.clips import Clip
from plait.training.corpus import TrainingCorpus
from plait.training.hybrid.runner import StageRunner
from plait.training.hybrid.settings import HybridSettings
from plait.training.hybrid.shards import Shard
from plait.training.language_models import language_model

_MAX_UNKNOWN = 0.08  # of the development set's words; with more, subwords do better
_PIECES, _ORDER = 1500, 3


@dataclass(frozen=True)
class TrainingLexicon:
    full: Lexicon  # with the languages of the pools too
    transcripts: dict[Clip, list[Spelling]]
    unpronounced: list[str]

    def entries(self, word: Spelling) -> list[Entry]:
        entries = self.full.by_word.get(text_of(word), ())
        return [entry for entry in entries if entry.language == label_of(word)]

    def in_languages(self, languages: tuple[str, ...]) -> Lexicon:
        codes, entries = set(languages), self.full.entries
        kept = (entry for entry in entries if codes.issuperset(map(language_of, entry.phones)))
        return replace(self.full, languages=languages, entries=tuple(kept))

    @property
    def phones(self) -> tuple[str, ...]:
        """The phones that there is speech for."""
        entries = chain.from_iterable(map(self.entries, set(chain(*self.transcripts.values()))))
        return tuple(sorted({phone for entry in entries for phone in entry.phones}))


def build_lexicon(settings: HybridSettings, corpus: TrainingCorpus) -> TrainingLexicon:
    """Pronounce every word. A pooled utterance in other `languages` is pronounced in those."""
    groups = defaultdict(list, {settings.languages: list(corpus.main)})
    for clip in chain.from_iterable(clips for clips, _ in corpus.pools):
        codes = clip.utterance.languages
        groups[settings.languages if set(codes) <= set(settings.languages) else codes].append(clip)
    transcripts: dict[Clip, list[Spelling]] = {}
    for codes, clips in groups.items():
        tagger = (codes == settings.languages and corpus.tagger) or SpellingTagger(codes)
        transcripts |= zip(
            clips,
            words_of([c.utterance for c in clips], codes, tagger, corpus.tokenizer),
            strict=True,
        )
    start = store.load(settings.lexicon) if settings.lexicon else Lexicon((), ())
    if missing_letters := set(start.tokenizer.letters) - set(corpus.tokenizer.letters):
        marks = " ".join(sorted(missing_letters))
        raise UsageError(f"{settings.lexicon}: has {marks} as letters; give --letters too")
    languages = tuple(dict.fromkeys(chain(*groups, start.languages)))
    builder = Builder(replace(start, languages=languages, tokenizer=corpus.tokenizer))
    builder.add_words(chain(*transcripts.values()))
    builder.add_words(
        count_words(settings.text, settings.languages, corpus.tagger, corpus.tokenizer)
    )
    lexicon, missing = settings.sources.complete(builder)
    spoken = {text_of(word) for word in chain(*transcripts.values())}
    words = TrainingLexicon(lexicon, transcripts, [word for word in missing if word in spoken])
    if not words.phones:
        raise FileError(f"{settings.manifest_names}: none of its words has a pronunciation")
    return words


def choose_lm(settings: HybridSettings, corpus: TrainingCorpus) -> NgramModel:
    """Build a word n-gram model, or a subword one if the out-of-vocabulary rate is high."""

    def built(units: Units) -> NgramModel:
        scheme = Scheme(settings.languages, units)
        return language_model(corpus, scheme, settings.text, _ORDER, _PIECES)

    model = built(settings.units or Units.WORDS)
    dev = as_text([clip.utterance for clip in corpus.dev], model.vocabulary, corpus.tagger)
    ids = dev.ids_in(model.vocabulary)
    is_open = model.vocabulary.is_unknown[ids[ids > END_ID]].mean() > _MAX_UNKNOWN
    return built(Units.SUBWORDS) if is_open and not settings.units else model


def write_transcripts(
    runner: StageRunner, words: TrainingLexicon, shards: Sequence[Shard], folder: str
) -> None:
    """Write the transcripts as word ids, with their lexicon FST (L) and a unigram LM (G)."""
    counts = Counter(chain(*words.transcripts.values()))
    labels = {word: label for label, word in enumerate(counts, 1)}
    tokens = [
        Token(label, phones)
        for word, label in labels.items()
        for phones in [entry.phones for entry in words.entries(word)] or [()]
    ]
    LexiconFst(runner.table).compile(runner.kaldi, tokens, folder)
    for shard in shards:
        rows = {
            n: map(labels.__getitem__, words.transcripts[clip]) for n, clip in shard.clips.items()
        }
        runner.kaldi.write(f"{folder}/text.{shard}", write_rows(rows))
    total = counts.total() + len(words.transcripts)
    arcs = [f"0 0 {n} {n} {math.log(total / counts[word])}\n" for word, n in labels.items()]
    text = "".join([*arcs, f"0 {math.log(total / len(words.transcripts))}\n"])
    runner.kaldi.run(f"fstcompile - {folder}/G.fst", stdin=text.encode())
