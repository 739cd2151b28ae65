"""Small seeded texts for the language models."""

import random
from itertools import accumulate

from plait.lm.reading import as_text
from plait.lm.units import usable_words
from plait.lm.vocabulary import Scheme
from plait.types.utterance import Utterance

ZH_EN = Scheme(("zh", "en"))
FOUR = ["我想book一个meeting", "the meeting is today", "我想喝水", "today我们开会"]
HAN = "我们想开会喝水今天明的了是在有个好不说去来看吃饭书学生老师电脑手机朋友家"
ENGLISH = [
    a + b for a in ("b", "st", "m", "tr", "pl", "d") for b in ("at", "ing", "ood", "ay", "en")
]


def mixed_lines(count, seed=0):
    """Each word has a favourite follower, so there is something for a model to learn."""
    rng, lines = random.Random(seed), []
    for _ in range(count):
        side, rank, words = rng.random() < 0.3, 0, []
        for _ in range(rng.randint(1, 9)):
            choices = ENGLISH if side else HAN
            zipf = list(accumulate(1 / (n + 1) ** 1.5 for n in range(len(choices))))
            [drawn] = rng.choices(range(len(choices)), cum_weights=zipf)
            rank = (rank * 7 + 1) % len(choices) if rng.random() < 0.5 else drawn
            words.append(choices[rank])
            side ^= rng.random() < 0.15
        lines.append(" ".join(words))
    return lines


def text_of(lines, like=ZH_EN):
    return as_text([Utterance(str(n), line) for n, line in enumerate(lines)], like)


def training_text(lines, scheme=ZH_EN, *, split_unknown=False):
    text = text_of(lines, scheme)
    return text.closed(usable_words([text], 1), split_unknown=split_unknown)


def tokens(text):
    return [[text.vocabulary.tokens[i] for i in ids] for ids in text.utterances()]


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path
