"""A word of 100,000 characters is refused, or handled without a search of all its cuts."""

from pathlib import Path

from plait.text.crf import TrainedTagger
from plait.text.tagger import Tag
from plait.types.spans import MIXED


def test_a_lexicon_refuses_it(cli):
    Path("a.txt").write_text(f"la casa {'ab' * 50_000}\n")
    outcome = cli("lexicon", "build", "a.txt", "-l", "es,en", "-o", "a.tsv")
    assert (outcome.status, outcome.err.count("\n"), Path("a.tsv").exists()) == (1, 1, False)
    assert "a.txt: the word abab" in outcome.err
    assert "has 100,000 letters" in outcome.err


def test_a_tagger_leaves_it_whole():
    tagger = TrainedTagger.train([(["the", "casa", "casaing"], ["en", "es", MIXED])])
    assert tagger.tag("ab" * 50_000, MIXED) == Tag(MIXED)
