from itertools import chain

from hypothesis import given
from hypothesis import strategies as st

from plait.corpus.tokens import taggers_for, tokenise
from plait.text.tagger import tag_words
from plait.text.tokens import is_number, scoring_tokens
from plait.types.utterance import Utterance

WORDS = "我們 book la casa no the 42 U.S. [a b] <x> - ’s привет updateസും , . < > น้ำ"
PIECES = [*WORDS.split(), " ", " "]
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@given(st.lists(st.tuples(texts, st.sampled_from([("es", "en"), ("zh", "en", "ml")])), max_size=5))
def test_many_at_once_equal_one_at_a_time(rows):
    utterances = [Utterance("", text, languages=languages) for text, languages in rows]
    tokens = tokenise(utterances, taggers_for(utterances, (), None))
    expected = [scoring_tokens(text) for text, _ in rows]
    assert [tokens.vocabulary[index] for index in tokens.ids] == list(chain(*expected))
    for index, (words, (_, languages)) in enumerate(zip(expected, rows, strict=True)):
        labels = [tokens.languages[label] for label in tokens[index : index + 1].labels]
        tags = zip(words, labels, tag_words(words, languages), strict=True)
        # A number between two languages may go either way at the same cost.
        assert all(label == tag.language or is_number(token) for token, label, tag in tags)
