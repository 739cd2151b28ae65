"""Data preparation: from the manifests to the training and development clips."""

import logging
import random
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from pathlib import Path
from typing import Self

from plait.corpus.splitting import split
from plait.corpus.tagged import tagger_from
from plait.corpus.tokens import tokenise
from plait.errors import FileError, PlaitError
from plait.text.crf import TrainedTagger
from plait.text.languages import language_name
from plait.text.tagger import SpellingTagger, Tagger
from plait.text.tokens import Tokenizer, dropped_marks_notice
from plait.training.clips import Clip, ClipFault, ClipLoader, TextFits
from plait.training.merging import superseded, with_distinct_ids
from plait.training.settings import TrainingSettings
from plait.training.workspace import Workspace
from plait.types.progress import OnProgress
from plait.types.spans import MIXED
from plait.types.utterance import Utterance

logger = logging.getLogger(__name__)

POOLED_UNTIL = 0.75  # after this share of a schedule, a network adapts to the main manifest alone
_DEV_SHARE = 0.07


@dataclass(frozen=True)
class TrainingCorpus:
    languages: tuple[str, ...]
    main: list[Clip]
    pools: list[tuple[list[Clip], float]]  # with their weights
    dev: list[Clip]  # shuffled, so that its start is a fair sample
    tokenizer: Tokenizer
    tagger: TrainedTagger | None  # if the transcripts have tags, or need a self-trained tagger
    left_out: dict[str, list[str]]

    @property
    def training(self) -> list[Clip]:
        return [*self.main, *chain.from_iterable(clips for clips, _ in self.pools)]

    @property
    def word_tagger(self) -> Tagger:
        return self.tagger or SpellingTagger(self.languages)

    @property
    def epoch_seconds(self) -> float:
        """The speech in one pass, with each pool at its weight."""
        return 60 * sum(weight * minutes(clips) for clips, weight in [(self.main, 1), *self.pools])

    def limited_to(self, kept: Container[Clip]) -> Self:
        """Leave the other training clips out."""
        pools = [([clip for clip in clips if clip in kept], weight) for clips, weight in self.pools]
        return replace(self, main=[clip for clip in self.main if clip in kept], pools=pools)

    def dev_clips(self, seconds: float, least: int = 5) -> list[Clip]:
        fitting = sum(total <= seconds for total in accumulate(clip.seconds for clip in self.dev))
        return self.dev[: max(least, fitting)]


def minutes(clips: Sequence[Clip]) -> float:
    return sum(clip.seconds for clip in clips) / 60


def first_few(names: Sequence[str], count: int) -> str:
    return ", ".join(names[:count]) + ", ..." * (len(names) > count)


def prepare(
    settings: TrainingSettings,
    tables: Sequence[list[Utterance]],
    workspace: Workspace,
    text_fits: TextFits,
    on_progress: OnProgress,
) -> TrainingCorpus:
    """Load, check and split the clips. `tables` has the rows of each of the settings' manifests."""
    tokenizer, paths = settings.tokenizer, settings.manifests
    loader = ClipLoader(settings, workspace, text_fits, on_progress)
    manifests = list(zip(paths, tables, strict=True))
    main, pooled, dev = _divide(settings, loader.load(manifests), loader)
    for (path, fault), ids in loader.left_out.items():
        logger.warning("%s: left out %d with %s: %s", path, len(ids), fault, first_few(ids, 3))
    if not main:
        raise FileError(f"{settings.manifest_names}: no utterance is left to train on")
    if not dev:
        source = settings.dev or settings.manifest_names
        raise FileError(f"{source}: too few utterances to hold some out")
    random.Random(settings.seed).shuffle(dev)

    utterances, names = [clip.utterance for clip in chain(main, *pooled)], _public_names(paths)
    corpus = TrainingCorpus(
        settings.languages,
        main,
        [(clips, pool.weight) for clips, pool in zip(pooled, settings.pools, strict=True)],
        dev,
        tokenizer,
        tagger_from(utterances, settings.languages),
        {f"{names[path]}: {fault}": ids for (path, fault), ids in loader.left_out.items()},
    )
    if not workspace.is_nested:  # or the whole run has given these warnings
        _warn_of_dropped_marks(manifests, tokenizer)
        present = _word_languages(utterances, corpus.word_tagger, tokenizer)
        for name in (language_name(code) for code in settings.languages if code not in present):
            logger.warning("%s: has no %s words to learn from", settings.manifest_names, name)
    return corpus


def _warn_of_dropped_marks(
    manifests: Sequence[tuple[Path, list[Utterance]]], tokenizer: Tokenizer
) -> None:
    for path, rows in manifests:
        words = dict.fromkeys(word for row in rows for word in tokenizer.spaced_words(row.text))
        if dropped := tokenizer.dropped_marks(words):
            logger.warning("%s: %s", path, dropped_marks_notice(dropped))


def _divide(
    settings: TrainingSettings, sets: list[list[Clip]], loader: ClipLoader
) -> tuple[list[Clip], list[list[Clip]], list[Clip]]:
    """From each manifest's clips to the main clips, those of each pool, and the held-out ones."""
    count, paths = len(settings.manifest), settings.manifests

    def without(unwanted: set[Clip], fault: ClipFault) -> list[list[Clip]]:
        pairs = zip(sets, paths, strict=False)
        return [loader.without(clips, unwanted, path, fault) for clips, path in pairs]

    dev = sets.pop() if settings.dev else []
    sets = without(superseded(sets[:count]), ClipFault.SUPERSEDED)
    sets = [*with_distinct_ids(sets[:count]), *sets[count:]]
    if not settings.dev:
        dev = _hold_out(list(chain(*sets[:count])), settings.seed)
        held_out = set(dev)
        sets = [[clip for clip in clips if clip not in held_out] for clips in sets]
    digests = {clip.digest for clip in dev}  # of the samples, so that a renamed copy goes too
    sets = without({clip for clip in chain(*sets) if clip.digest in digests}, ClipFault.IN_DEV)
    return list(chain(*sets[:count])), sets[count:], dev


def _hold_out(clips: list[Clip], seed: int) -> list[Clip]:
    """Choose the development set. Errors against a model's labels would say little."""
    if len(clips) < 2:
        return []
    clips = [clip for clip in clips if not clip.is_model_labelled] or clips
    shares = {"train": 1 - _DEV_SHARE, "dev": _DEV_SHARE}
    try:
        division = split([clip.utterance for clip in clips], shares, seed)
        ids, how = {utterance.id for utterance in division.parts["dev"]}, f"by {division.by}"
    except PlaitError:
        ids = set()
    if not ids or len(ids) > len(clips) / 3:  # one recording, or a few speakers who say it all
        ids, how = {clip.utterance.id for clip in _last_few(clips)}, "from the end"
    logger.info("Holding out %d utterances for development, %s", len(ids), how)
    return [clip for clip in clips if clip.utterance.id in ids]


def _last_few(clips: list[Clip]) -> list[Clip]:
    """Take the last clips, with the other pieces of their recordings unless those are too many."""
    count = max(1, round(_DEV_SHARE * len(clips)))
    last = clips[-count:]
    sources = {clip.utterance.source for clip in last} - {None}
    whole = [clip for clip in clips[:-count] if clip.utterance.source in sources]
    return whole + last if len(whole) + count <= len(clips) / 3 else last


def _public_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Name manifests for others to read, with only the folders that tell them apart."""
    parts = {path: path.absolute().parts for path in paths}

    def name(path: Path) -> str:
        others = [other for other in parts.values() if other != parts[path]]
        depth = 1
        while any(other[-depth:] == parts[path][-depth:] for other in others):
            depth += 1
        return "/".join(parts[path][-depth:])

    return {path: name(path) for path in paths}


def _word_languages(utterances: list[Utterance], tagger: Tagger, tokenizer: Tokenizer) -> set[str]:
    """Return the languages that the words, or the parts of mixed words, are in."""
    tokens, codes = tokenise(utterances, [tagger] * len(utterances), tokenizer), set()
    has_language = ~tokens.is_neutral
    for word, label in set(zip(tokens.ids[has_language], tokens.labels[has_language], strict=True)):
        codes.add(code := tokens.languages[label])
        if code == MIXED:
            codes.update(part.language for part in tagger.tag(tokens.vocabulary[word], MIXED).parts)
    return codes
