"""Convert a tokenizer's tokens to words or BPE subwords, and any units back to text."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np
import regex
import sentencepiece

from plait.corpus.manifest import NEUTRAL
from plait.lm.text import Text, ranges
from plait.lm.vocabulary import UNKNOWN, LmVocabulary, Scheme, Units
from plait.types.spacing import join_words
from plait.types.utterance import Utterance

WORD_START = "▁"
_HAN = regex.compile(r"\p{Han}")
_HAN_RUN = regex.compile(r"\p{Han}{2,}")


def in_words(text: Text) -> Text:
    """Join Han characters into words, wherever the writer put spaces."""
    pairs, scheme = text.vocabulary.pairs, text.vocabulary.scheme
    points = np.array([ord(w) if _HAN.fullmatch(w) else ord(" ") for w, _ in pairs], "<u4")
    if (points == ord(" ")).all():
        return text
    import rjieba  # loads a dictionary

    numbers = {token: number for number, token in enumerate(text.vocabulary.tokens)}
    ids, is_kept = text.ids.copy(), np.ones(len(text.ids), bool)
    for run in _HAN_RUN.finditer(points[ids].tobytes().decode("utf-32-le")):
        start = run.start()
        for word in rjieba.cut(run[0]):
            end = start + len(word)
            token = scheme.spell(word, pairs[ids[end - 1]][1])
            ids[start], is_kept[start + 1 : end] = numbers.setdefault(token, len(numbers)), False
            start = end
    return Text(LmVocabulary(scheme, numbers), ids[is_kept])


def learn_pieces(text: Text, size: int) -> bytes:
    """About `size` subwords: more for an alphabet of over half that, fewer from little text."""
    vocabulary = text.vocabulary
    used = [i for i in map(vocabulary.index, vocabulary.words) if text.counts[i]]
    characters = {character for i in used for character in vocabulary.pairs[i][0]}
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{vocabulary.pairs[i][0]}\t{text.counts[i]}" for i in used),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",  # the unigram trainer needs a piece in two different words
        vocab_size=max(size, len(characters) + 4 + size // 2),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    return model.getvalue()


def in_subwords(text: Text, pieces: bytes) -> Text:
    """The vocabulary has every piece in every language that can write it, so that it is open."""
    scheme = replace(text.vocabulary.scheme, pieces=pieces)
    groups = [[token] for token in text.vocabulary.tokens[:2]]
    groups += [split_word(*pair, scheme) for pair in text.vocabulary.pairs[2:]]
    vocabulary = LmVocabulary(scheme, chain(every_piece(scheme), *groups))
    flat = np.array([vocabulary.index(token) for token in chain(*groups)], np.int32)
    sizes = np.array([len(group) for group in groups])
    starts = np.cumsum(sizes) - sizes
    return Text(vocabulary, flat[ranges(starts[text.ids], sizes[text.ids])])


def split_word(word: str, language: str | None, scheme: Scheme) -> list[str]:
    """Its pieces, as tokens. In a word of two scripts, each is in the language of its own."""

    def language_of_piece(piece: str) -> str | None:
        writers = scheme.writers(piece)
        is_other = language in scheme.writers(word) and language not in writers
        return writers[0] if writers and is_other else language

    model = _processor(scheme.pieces)
    pieces = [UNKNOWN] if word == UNKNOWN else model.id_to_piece(model.encode(word))
    return [scheme.spell(piece, language_of_piece(piece)) for piece in pieces]


def every_piece(scheme: Scheme) -> list[str]:
    if not scheme.pieces:
        return []
    model = _processor(scheme.pieces)
    pieces = [model.id_to_piece(i) for i in range(len(model)) if not model.is_control(i)]
    return [scheme.spell(p, code) for p in pieces for code in scheme.writers(p) or [None]]


def usable_words(texts: Sequence[Text], min_count: int) -> list[str]:
    """Commonest first. Subwords all stay, whatever their counts, to keep the vocabulary open."""
    counts: Counter[str] = Counter()
    for text in texts:
        vocabulary = text.vocabulary
        counts.update({word: text.counts.item(vocabulary.index(word)) for word in vocabulary.words})
    least = 0 if texts[0].vocabulary.scheme.units == Units.SUBWORDS else min_count
    return [word for word, count in counts.most_common() if count >= least]


def as_utterances(text: Text) -> Iterator[Utterance]:
    """Words as they are written. Tags are there only if the scripts do not tell the languages."""
    vocabulary, scheme = text.vocabulary, text.vocabulary.scheme
    has_tags = any(token.rpartition("|")[0].isalpha() for token in vocabulary.words)
    for number, ids in enumerate(text.utterances(), 1):
        words: list[tuple[str, str | None]] = []
        for word, language in map(vocabulary.pairs.__getitem__, ids.tolist()):
            if scheme.units == Units.SUBWORDS and words and not word.startswith(WORD_START):
                word = words.pop()[0] + word
            words.append((word.removeprefix(WORD_START), language))
        written = [word for word, _ in words if word]
        if has_tags:
            tags = tuple(language or NEUTRAL for word, language in words if word)
            yield Utterance(str(number), " ".join(written), tags=tags)
        else:
            yield Utterance(str(number), join_words(written))


@lru_cache(maxsize=4)
def _processor(pieces: bytes) -> sentencepiece.SentencePieceProcessor:
    return sentencepiece.SentencePieceProcessor(model_proto=pieces)
