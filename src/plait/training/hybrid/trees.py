"""HMM topologies, and the phonetic decision trees that tie their states."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

import regex

from plait.engines.hybrid.phones import NOISE, NOT_SPEECH, SILENCE, PhoneTable, WordPosition
from plait.lexicon import Phones, language_of, symbol_of
from plait.training.hybrid.runner import StageRunner
from plait.training.hybrid.shards import Shard

_TONE = regex.compile(r"\d$")


def gaussian_topology(table: PhoneTable) -> str:
    """Return the three-state topology. Silence may also skip its second, or go back to it."""
    speech = [{n: 0.75, n + 1: 0.25} for n in range(3)]
    silence = [{0: 0.5, 1: 0.25, 2: 0.25}, {1: 0.75, 2: 0.25}, {1: 0.25, 2: 0.5, 3: 0.25}]
    return _topology(
        (range(NOISE + 1, table.end), [(f"<PdfClass> {n}", arcs) for n, arcs in enumerate(speech)]),
        ((SILENCE, NOISE), [(f"<PdfClass> {n}", arcs) for n, arcs in enumerate(silence)]),
    )


def network_topology(table: PhoneTable) -> str:
    """Return the chain topology, in which a phone can pass in one subsampled frame."""
    state = "<ForwardPdfClass> 0 <SelfLoopPdfClass> 1", {0: 0.5, 1: 0.5}
    return _topology((range(SILENCE, table.end), [state]))


def _topology(*entries: tuple[Iterable[int], list[tuple[str, dict[int, float]]]]) -> str:
    lines = []
    for phones, states in entries:
        lines += ["<TopologyEntry>", f"<ForPhones> {_listed(phones)} </ForPhones>"]
        for number, (pdf_classes, arcs) in enumerate(states):
            moves = " ".join(f"<Transition> {target} {odds}" for target, odds in arcs.items())
            lines.append(f"<State> {number} {pdf_classes} {moves} </State>")
        lines += [f"<State> {len(states)} </State>", "</TopologyEntry>"]
    return "\n".join(["<Topology>", *lines, "</Topology>\n"])


def toneless(phone: str) -> str:
    return f"{_TONE.sub('', symbol_of(phone))}_{language_of(phone)}"


def roots(table: PhoneTable, merged: Sequence[Phones]) -> list[list[int]]:
    """Group the phones that share a tree root: all positions and tones, and merged phones."""
    names = {toneless(phone): toneless(group[0]) for group in merged for phone in group}
    shared = _grouped(table, lambda phone: names.get(toneless(phone), toneless(phone)))
    return [[SILENCE], [NOISE], *shared]


def write_sets(
    runner: StageRunner, name: str, sets: Iterable[Iterable[int]], before: str = ""
) -> str:
    return runner.kaldi.write(name, "".join(f"{before}{_listed(phones)}\n" for phones in sets))


def grow(
    runner: StageRunner,
    stage: str,
    shards: Sequence[Shard],
    statistics: Callable[[Shard, str], object],
    merged: Sequence[Phones],
    leaves: int,
    context: int = 3,
) -> None:
    """Write the stage's `tree` and `tree-statistics`, for its `topology`.

    `statistics` takes a shard and the start of the command that gathers them.
    """
    kaldi, table = runner.kaldi, runner.table
    shape, summed = f"--context-width={context} --central-position=1", f"{stage}/tree-statistics"
    runner.each(shards, lambda s: statistics(s, f"acc-tree-stats {shape} --ci-phones={NOT_SPEECH}"))
    kaldi.run(f"sum-tree-stats {summed} {' '.join(f'{summed}.{shard}' for shard in shards)}")
    runner.remove(f"{summed}.*")
    sets, questions = roots(table, merged), f"{stage}/questions"
    listed, middle = write_sets(runner, f"{stage}/sets", sets), 1 if context == 3 else 0
    kaldi.run(f"cluster-phones {shape} --pdf-class-list={middle} {summed} {listed} {questions}")
    clusters = (map(int, line.split()) for line in kaldi.read(questions).splitlines())
    write_sets(runner, questions, [*clusters, *_questions(table)])
    kaldi.run(f"compile-questions {shape} {stage}/topology {questions} {questions}.compiled")
    kaldi.run(
        f"build-tree {shape} --max-leaves={leaves} {summed} "
        f"{write_sets(runner, f'{stage}/roots', sets, 'shared split ')} "
        f"{questions}.compiled {stage}/topology {stage}/tree"
    )


def _questions(table: PhoneTable) -> list[list[int]]:
    """Ask what clustering cannot find: a phone's position in its word, language and tone."""
    firsts = table.numbers_of(table.phones)[:: len(WordPosition)]
    edges = [[WordPosition.ALONE, place] for place in WordPosition][1:3]
    places = [[place] for place in WordPosition] + edges
    by_place = [sorted(first + place for first in firsts for place in group) for group in places]
    tones = _grouped(table, lambda phone: "".join(_TONE.findall(symbol_of(phone))))
    return [[SILENCE, NOISE], *by_place, *_grouped(table, language_of), *tones]


def _grouped(table: PhoneTable, key: Callable[[str], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for phone in table.phones:
        groups[key(phone)].append(phone)
    return [table.numbers_of(phones) for phones in groups.values()]


def _listed(numbers: Iterable[int]) -> str:
    return " ".join(map(str, numbers))
