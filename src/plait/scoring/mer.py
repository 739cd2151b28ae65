"""Mixed error rate, overall and by language, from one alignment of each utterance."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import kaldialign

from plait.corpus.manifest import NEUTRAL, Utterance
from plait.scoring.counts import Counts, Score
from plait.text.languages import UNDETERMINED
from plait.text.scripts import languages_by_script, script_runs
from plait.text.tagger import MIXED, tag_words
from plait.text.tokens import scoring_tokens

_GAP = ""


def score(
    references: Sequence[Utterance],
    hypotheses: Mapping[str, Utterance],
    languages: tuple[str, ...] = (),
) -> Score:
    """Score by id. Without `languages`, each reference's own are used, or else its scripts'."""
    tags = dict.fromkeys(chain.from_iterable(reference.tags for reference in references))
    usual = tuple(tag for tag in tags if tag not in (NEUTRAL, MIXED)) or languages_by_script(
        "".join(reference.text for reference in references)
    )
    total = Score()
    for reference in references:
        hypothesis = hypotheses.get(reference.id, Utterance(reference.id, ""))
        total += _score_one(reference, hypothesis, languages or reference.languages or usual)
    missing = tuple(reference.id for reference in references if reference.id not in hypotheses)
    return replace(total, missing=missing)


def _score_one(reference: Utterance, hypothesis: Utterance, languages: tuple[str, ...]) -> Score:
    """Insertions go to the inserted token's language, and other errors to the reference's."""
    said, said_in = _tokens(reference, languages)
    heard, heard_in = _tokens(hypothesis, languages)
    said_languages, heard_languages = iter(said_in), iter(heard_in)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for expected, found in kaldialign.align(said, heard, _GAP):
        language = next(heard_languages) if found != _GAP else UNDETERMINED
        if expected == _GAP:
            tallies[language]["insertions"] += 1
            continue
        tally = tallies[next(said_languages)]
        tally["tokens"] += 1
        if found != expected:
            tally["deletions" if found == _GAP else "substitutions"] += 1
    return Score({code: Counts(**tally) for code, tally in tallies.items()}, utterances=1)


def _tokens(utterance: Utterance, languages: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """The scoring tokens, and the language of each: from its tag, or else from the tagger."""
    tokens = scoring_tokens(utterance.text)
    labels = [tag.language for tag in tag_words(tokens, languages)]
    by_word = [scoring_tokens(word) for word in utterance.text.split()] if utterance.tags else []
    # An event mark that spans several words would put the tags out of step.
    if sum(map(len, by_word)) == len(tokens):
        owners = (
            (tag, word) for tag, word in zip(utterance.tags, by_word, strict=True) for _ in word
        )
        for index, (tag, word) in enumerate(owners):
            # One tag cannot speak for all of `我想book一个`: there the script decides.
            is_one_script = len(word) == 1 or len(script_runs("".join(word), languages)) < 2
            if tag != NEUTRAL and is_one_script:
                labels[index] = tag
    return tokens, labels
