"""The HCLG decoding graph: HMMs, composed with their contexts, a lexicon and a language model."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from plait.engines.hybrid.kaldi import Kaldi
from plait.engines.hybrid.phones import NOISE, SILENCE, PhoneTable
from plait.engines.hybrid.tokens import Token, pronounced, unmodelled
from plait.lexicon import Lexicon, language_of
from plait.lm.fst import Arcs, LmFst
from plait.lm.units import WORD_START
from plait.lm.vocabulary import Units

_HALF = math.log(2)  # the cost of a pause between words, and of none
_UNKNOWN_FLOOR = -9.0  # nats: a listed word is worth trying, however a model rates `<unk>`
_KEYWORD_BONUS = 4.0
_START, _BETWEEN, _PAUSE, _INSIDE, _OPENED = range(5)  # the last two are for pieces of words


class LexiconFst:
    """The lexicon FST, L, from phones to labels. A token without phones is noise."""

    def __init__(self, table: PhoneTable, pass_through: Sequence[int] = ()) -> None:
        """`pass_through` holds the labels that G has besides its tokens."""
        self._table, self._pass_through = table, pass_through
        self._states = count(_OPENED + 1)
        self._seen: Counter[tuple[int, ...]] = Counter()

    def compile(self, kaldi: Kaldi, tokens: Iterable[Token], folder: str) -> None:
        """Writes `L.fst`, and its disambiguation symbols as `symbols`."""
        text = "\n".join([*self._arcs(tokens), f"{_BETWEEN}\n"])
        sort = f"fstarcsort --sort_type=olabel - {folder}/L.fst"
        kaldi.run("fstcompile", "fstconnect", sort, stdin=text.encode())
        symbols = range(len(self._pass_through) + max(self._seen.values(), default=0))
        kaldi.write(f"{folder}/symbols", "".join(f"{self._table.end + n}\n" for n in symbols))

    def _arcs(self, tokens: Iterable[Token]) -> Iterator[str]:
        yield f"{_START} {_BETWEEN} 0 0 {_HALF}"
        yield f"{_START} {_PAUSE} 0 0 {_HALF}"
        yield f"{_PAUSE} {_BETWEEN} {SILENCE} 0"
        for number, label in enumerate(self._pass_through, self._table.end):
            yield from (f"{s} {s} {number} {label}" for s in (_BETWEEN, _INSIDE, _OPENED))
        for token in tokens:
            if not token.phones:
                noise = (NOISE,) * token.is_whole  # or else it is the mark of a word's start alone
                yield from self._path(token, noise, _BETWEEN, _BETWEEN if noise else _OPENED)
                continue
            for source in [_BETWEEN] if token.starts_word else [_INSIDE, _OPENED]:
                for target in [_BETWEEN] if token.is_whole else [_BETWEEN, _INSIDE]:
                    place = {"starts": source != _INSIDE, "ends": target != _INSIDE}
                    phones = self._table.spell(token.phones, **place)
                    yield from self._path(token, phones, source, target)

    def _path(
        self, token: Token, phones: tuple[int, ...], source: int, target: int
    ) -> Iterator[str]:
        """It ends in a symbol, so that no path is the start of another, or the same."""
        symbol = self._table.end + len(self._pass_through) + self._seen[phones]
        self._seen[phones] += 1
        label, cost = token.label, token.cost
        for phone in phones:
            following = next(self._states)
            yield f"{source} {following} {phone} {label} {cost}"
            source, label, cost = following, 0, 0.0
        if target == _BETWEEN:
            yield from (f"{source} {state} {symbol} 0 {_HALF}" for state in (_BETWEEN, _PAUSE))
        else:
            yield f"{source} {target} {symbol} {label} {cost}"


def build_lg(
    kaldi: Kaldi,
    g: LmFst,
    lexicon: Lexicon,
    table: PhoneTable,
    folder: str,
    keywords: frozenset[str] = frozenset(),
) -> list[str]:
    """Writes `LG.fst`. Returns the text of each label; one that starts a word starts with ▁."""
    vocabulary = g.vocabulary
    mark = "" if vocabulary.scheme.units == Units.SUBWORDS else WORD_START
    texts = ["", *(mark + word.casefold() for word, _ in vocabulary.pairs), "", ""]
    tokens = list(pronounced(vocabulary, lexicon))
    added: dict[int, list[Token]] = {}  # by the unknown token that lets them in
    entries = unmodelled(vocabulary, lexicon, keywords)
    for entry in entries:
        index = vocabulary.find("<unk>", language_of(entry.phones[-1]))
        cost = -_KEYWORD_BONUS if entry.word in keywords else math.log(len(entries))
        added.setdefault(index, []).append(Token(len(texts), entry.phones, cost))
        texts.append(WORD_START + entry.word)
    for index in added:
        texts[index + 1] = ""
    tokens += [token for group in added.values() for token in group]
    pass_through = [len(vocabulary) + 1, len(vocabulary) + 2, *(index + 1 for index in added)]
    usable = (token for token in tokens if table.can_spell(token.phones))
    LexiconFst(table, pass_through).compile(kaldi, usable, folder)
    sort = f"fstarcsort --sort_type=ilabel - {folder}/G.fst"
    kaldi.run("fstcompile", sort, stdin="".join(_g_with_added_words(g, added)).encode())
    compose_grammar(kaldi, folder)
    return texts


def compose_grammar(kaldi: Kaldi, folder: str) -> None:
    kaldi.run(
        f"fsttablecompose {folder}/L.fst {folder}/G.fst",
        "fstdeterminizestar --use-log=true",
        "fstminimizeencoded",
        f"fstpushspecial - {folder}/LG.fst",
    )


def _g_with_added_words(g: LmFst, added: dict[int, list[Token]]) -> Iterator[str]:
    """An unknown token leads to one more state, from which the added words go on."""
    arcs, lines = g.arcs, []
    targets, scores = arcs.targets.copy(), arcs.scores.copy()
    for state, (index, tokens) in enumerate(added.items(), len(g.finals)):
        unknown = np.flatnonzero(arcs.labels == index)
        # The state with the least history has the lowest number.
        after = targets[unknown].min(initial=len(g.finals))
        targets[unknown], scores[unknown] = state, scores[unknown].clip(min=_UNKNOWN_FLOOR)
        lines += [f"{state} {after} {token.label} {token.label}\n" for token in tokens]
    changed = Arcs(arcs.sources, targets, arcs.labels, scores)[np.isfinite(scores)]
    yield from LmFst(g.vocabulary, g.start, changed, g.finals).lines()
    yield from lines


def add_hmms(kaldi: Kaldi, folder: str, tree: str, model: str, loop_scale: float) -> str:
    """From `LG.fst` to the whole graph, whose name is returned."""
    info = dict(line.split() for line in kaldi.run(f"tree-info {tree}").decode().splitlines())
    kaldi.run(
        f"fstcomposecontext --context-size={info['context-width']} "
        f"--central-position={info['central-position']} --read-disambig-syms={folder}/symbols "
        f"--write-disambig-syms={folder}/context-symbols {folder}/contexts {folder}/LG.fst",
        f"fstarcsort --sort_type=ilabel - {folder}/CLG.fst",
    )
    kaldi.run(
        f"make-h-transducer --disambig-syms-out={folder}/hmm-symbols --transition-scale=1 "
        f"{folder}/contexts {tree} {model}",
        f"fsttablecompose - {folder}/CLG.fst",
        "fstdeterminizestar --use-log=true",
        f"fstrmsymbols {folder}/hmm-symbols",
        "fstrmepslocal",
        "fstminimizeencoded",
        f"add-self-loops --self-loop-scale={loop_scale} --reorder=true {model}",
        f"fstconvert --fst_type=const - {folder}/HCLG.fst",  # which loads many times faster
    )
    return f"{folder}/HCLG.fst"
