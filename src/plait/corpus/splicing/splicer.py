"""Draw sources, cut them, and write the spliced utterances with a record of their pieces."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from plait.audio import SAMPLE_RATE, Samples
from plait.audio.encode import write_wav
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.splicing.joining import FADE, join
from plait.corpus.splicing.sources import AlignedSource, Piece
from plait.corpus.splicing.strategies import Strategy
from plait.corpus.tokens import usual_languages
from plait.errors import AudioError, FileError, UsageError
from plait.text.tokens import scoring_tokens
from plait.types.spans import Span
from plait.types.transcript import Word
from plait.types.utterance import Utterance

# Gives an utterance's words their times, or None if the text does not fit the sound.
Align = Callable[[Utterance, str, Samples], Sequence[Word] | None]

# The share of its confidence that the word at a cut must keep. A tail's has lost its context too.
_HEAD_EDGE, _TAIL_EDGE = 0.7, 0.1

_MAX_REPEATS = 200  # draws in a row that make nothing new
_MISALIGNED = "that align badly"
_MAX_DROPPED = 100  # of those, before any is usable


def source_language(manifest: Path, utterances: Sequence[Utterance]) -> str:
    """Find a monolingual manifest's language, from its `languages`, its tags or its script."""
    declared = Counter(code for utterance in utterances for code in utterance.languages)
    codes = [code for code, _ in declared.most_common(1)] or usual_languages(utterances)
    if len(codes) != 1:
        raise UsageError(f"{manifest}: does not say what its language is; give --languages")
    return codes[0]


class SourcePool:
    """One language's sources, in a shuffled order. Each is aligned when it is first drawn."""

    def __init__(
        self,
        name: Path,
        language: str,
        utterances: Sequence[Utterance],
        align: Align,
        min_tokens: int,
    ) -> None:
        self.name = name
        self.language = language
        self.loader = AudioLoader()
        self.dropped: Counter[str] = Counter()  # by the reason
        self._utterances = sorted(utterances, key=lambda utterance: utterance.id)
        self._align = align
        self._min_tokens = min_tokens
        self._is_clean: dict[tuple[str, float, float], bool] = {}

    def draws(self, strategy: Strategy, random: Random) -> Iterator[AlignedSource]:
        """Sample without end. No source comes again until all have come."""
        usable = []
        for utterance in random.sample(self._utterances, len(self._utterances)):
            outcome = self._source(utterance, strategy)
            if isinstance(outcome, AlignedSource):
                usable.append(outcome)
                yield outcome
                continue
            self.dropped[outcome] += 1
            if not usable and self.dropped[_MISALIGNED] == _MAX_DROPPED:
                break
        if not usable:
            reasons = ", ".join(f"{count} {reason}" for reason, count in self.dropped.items())
            raise FileError(f"{self.name}: has nothing to splice: {reasons}")
        while True:
            yield from random.sample(usable, len(usable))

    def is_clean(self, piece: Piece) -> bool:
        """Whether the word at the cut still aligns when the piece is aligned alone."""
        if piece.key not in self._is_clean:
            first, last = (round(time * SAMPLE_RATE) for time in (piece.start, piece.end))
            samples = self.loader.samples(piece.source.utterance)[first:last]
            alone: Sequence[Word] | None = None
            with suppress(AudioError):
                alone = self._align(_record("", piece), self.language, samples)
            edge, least = (-1, _HEAD_EDGE) if piece.is_head else (0, _TAIL_EDGE)
            kept = alone[edge].confidence if alone else -1.0
            self._is_clean[piece.key] = kept >= least * piece.words[edge].confidence
        return self._is_clean[piece.key]

    def _source(self, utterance: Utterance, strategy: Strategy) -> AlignedSource | str:
        if len(scoring_tokens(utterance.text)) <= self._min_tokens:
            return "with too few words"
        try:
            samples = self.loader.samples(utterance)
            words = self._align(utterance, self.language, samples)
        except AudioError:
            return "without usable sound"
        if not words:
            return _MISALIGNED
        source = AlignedSource.of(utterance, self.language, words, samples, self._min_tokens)
        can_be_cut = any(strategy.candidates(source, is_head=is_head) for is_head in (True, False))
        return source if can_be_cut else "with nowhere to cut"


@dataclass(frozen=True)
class Spliced:
    utterance: Utterance
    pieces: tuple[Utterance, ...]  # stretches of the sources' own files


def splice(
    pools: Sequence[SourcePool], strategy: Strategy, count: int, folder: Path, seed: int
) -> Iterator[Spliced]:
    """The languages take turns to come first, and no utterance is made twice."""
    random = Random(seed)
    draws = [pool.draws(strategy, random) for pool in pools]
    made: set[tuple[object, ...]] = set()
    seconds = [0.0, 0.0]
    repeats = 0
    while len(made) < count:
        if (repeats := repeats + 1) > _MAX_REPEATS:
            raise FileError(f"these sources give only about {len(made)} different utterances")
        first = (len(made) + repeats // 20) % 2  # the other way round, if this way gives nothing
        heads = strategy.candidates(next(draws[first]), is_head=True)
        tails = strategy.candidates(next(draws[1 - first]), is_head=False)
        sides, lead = (pools[first], pools[1 - first]), seconds[first] - seconds[1 - first]
        pair = _choose(strategy, sides, (heads, tails), lead, random)
        if not pair or (key := (first, pair[0].key, pair[1].key)) in made:
            continue
        made.add(key)
        repeats = 0
        seconds[first] += pair[0].seconds
        seconds[1 - first] += pair[1].seconds
        name = f"{pools[0].language}-{pools[1].language}-{strategy}-{seed}-{len(made):06}"
        yield _write(name, pair, (pools[first].loader, pools[1 - first].loader), folder)


def _choose(
    strategy: Strategy,
    pools: tuple[SourcePool, SourcePool],
    candidates: tuple[list[Piece], list[Piece]],
    lead: float,
    random: Random,
) -> tuple[Piece, Piece] | None:
    """Checking a piece costs an alignment, so only those that are chosen are checked."""
    while all(candidates):
        pair = strategy.choose(*candidates, lead, random)
        for pool, piece, remaining in zip(pools, pair, candidates, strict=True):
            if not pool.is_clean(piece):
                remaining.remove(piece)
                break
        else:
            return pair
    return None


def _write(
    name: str, pair: tuple[Piece, Piece], loaders: tuple[AudioLoader, AudioLoader], folder: Path
) -> Spliced:
    head, tail = pair
    first, second = (
        loader.samples(piece.source.utterance) for loader, piece in zip(loaders, pair, strict=True)
    )
    start, cut, resumed, end = (
        round(t * SAMPLE_RATE) for t in (head.start, head.end, tail.start, tail.end)
    )
    samples = join(first[start : cut + FADE // 2], second[resumed - FADE // 2 : end])
    write_wav(path := folder / f"{name}.wav", [samples])
    switch, languages = (cut - start) / SAMPLE_RATE, (head.source.language, tail.source.language)
    speakers = [piece.source.utterance.speaker for piece in pair]
    utterance = Utterance(
        id=name,
        text=" ".join(word.text for piece in pair for word in piece.words),
        path=path,
        speaker="+".join(map(str, speakers)) if all(speakers) else None,
        languages=languages,
        tags=tuple(word.language for piece in pair for word in piece.words),
        spans=(
            Span(0, switch, languages[0]),
            Span(switch, len(samples) / SAMPLE_RATE, languages[1]),
        ),
    )
    return Spliced(utterance, tuple(_record(f"{name}.{n}", p) for n, p in enumerate(pair, 1)))


def _record(name: str, piece: Piece) -> Utterance:
    source = piece.source.utterance
    return replace(
        source,
        id=name,
        text=" ".join(word.text for word in piece.words),
        languages=(piece.source.language,),
        start=source.start + piece.start,
        end=source.start + piece.end,
        tags=(),
        pos=(),
        spans=(),
        source=source.id,
    )
