"""Make the benchmark's inputs in the current folder, from data that nothing was tuned on."""

import random
import wave
from dataclasses import replace
from functools import cache, wraps
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
import regex
import wordfreq

import plait
from plait.audio import SAMPLE_RATE
from plait.corpus.audio_loader import AudioLoader
from plait.corpus.manifest import read_manifest, write_manifest
from plait.text.tokens import scoring_tokens
from plait.types.utterance import Utterance

DATA = Path("data")  # a link to the test data
SPEECH = {"en": "en-books/train.tsv", "zh": "zh-studio/train.tsv", "qu": "qu-es/test.tsv"}
_WORDS_A_SECOND = 30_000 / (3 * 3600)
_VOCABULARY, _SENTENCE, _BATCH = 250_000, 12, 100_000  # of the generated text


def made_once(suffix):
    """The function writes to the path that it is given first, and its callers get that path."""

    def decorate(write):
        @wraps(write)
        def made(*arguments):
            path = Path("-".join([write.__name__, *map(str, arguments)]) + suffix)
            if not path.exists():
                write(unfinished := path.with_name(f"unfinished-{path.name}"), *arguments)
                unfinished.rename(path)
            return path

        return made

    return decorate


@cache
def _speech(language):
    rows = read_manifest(DATA.resolve() / SPEECH[language], with_audio=True)
    random.Random(0).shuffle(rows)
    return [replace(row, text=row.text.lower()) for row in rows]


def _write_wav(path, rows, seconds=np.inf):
    """Join the rows until they last that long, and return those that were used."""
    used = []
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for row in rows:
            if (start := file.tell() / SAMPLE_RATE) >= seconds:
                break
            file.writeframes((AudioLoader().samples(row).clip(-1, 1) * 32767).astype("<i2"))
            times = {"start": start, "end": file.tell() / SAMPLE_RATE}
            used.append(replace(row, id=str(len(used)), path=path.resolve(), **times))
    return used


@made_once(".tsv")
def stretches(path, languages, seconds):
    """A manifest of the sentences of one recording, whose languages take turns."""
    rows = chain.from_iterable(zip(*(cycle(_speech(c)) for c in languages.split(",")), strict=True))
    write_manifest(path, _write_wav(Path(f"{languages}-{seconds}.wav"), rows, seconds))


def recording(languages, seconds):
    """Its path and its text."""
    rows = read_manifest(stretches(languages, seconds))
    return rows[0].path, " ".join(row.text for row in rows)


def clips(count):
    """The paths of Mandarin clips of about five seconds, and their text."""
    rows = list(islice(cycle(_speech("zh")), count))
    return [_write_wav(Path(f"clip-{r.id}.wav"), [r])[0].path for r in rows], [r.text for r in rows]


@made_once(".tsv")
def corpus(path, language, count):
    rows = enumerate(islice(cycle(_speech(language)), count))
    write_manifest(path, [replace(r, id=f"u{n:06}", speaker=f"s{n // 50:05}") for n, r in rows])


@made_once("")
def kaldi_folder(path, count):
    """With a file for each utterance, so that no header is read only once for all."""
    [clip], _ = clips(1)
    (audio := Path(f"kaldi-audio-{count}").resolve()).mkdir(exist_ok=True)
    rows = {row.id: row for row in read_manifest(corpus("en", count))}
    for key in rows.keys() - {link.stem for link in audio.iterdir()}:
        (audio / f"{key}.wav").hardlink_to(clip)
    path.mkdir(exist_ok=True)
    (path / "wav.scp").write_text("".join(f"{key} {audio}/{key}.wav\n" for key in rows))
    (path / "text").write_text("".join(f"{key} {row.text}\n" for key, row in rows.items()))
    (path / "utt2spk").write_text("".join(f"{key} {row.speaker}\n" for key, row in rows.items()))


@made_once(".txt")
def recording_text(path, languages, seconds):
    path.write_text(recording(languages, seconds)[1], "utf-8")


@made_once(".json")
def recording_transcript(path, languages, seconds):
    """The true text of a recording, with the words of each sentence evenly spaced."""
    rows = read_manifest(stretches(languages, seconds))
    segments = [
        _segment(row.text.split(), cycle(row.languages), row.start, row.end) for row in rows
    ]
    plait.save(plait.Transcript(rows[-1].end, tuple(segments), audio=rows[0].path), path)


def _segment(texts, languages, start, end):
    edges = np.linspace(start, end, len(texts) + 1).round(3).tolist()
    words = zip(texts, edges, edges[1:], languages, strict=False)
    return plait.Segment(tuple(plait.Word(*word, 0.9) for word in words))


def _conversation(count, join=1):
    """Spanish and English utterances of `join` lines each. A second pass is shuffled."""
    rows = read_manifest(DATA / "text/es-en/train.tsv")
    rows, generator = [row for row in rows if scoring_tokens(row.text)], random.Random(0)
    drawn = chain(rows, iter(lambda: generator.choice(rows), None))
    return [list(islice(drawn, join)) for _ in range(count)]


@made_once(".txt")
def lines(path, count):
    path.write_text("".join(f"{row.text}\n" for [row] in _conversation(count)), "utf-8")


@made_once(".json")
def transcript(path, words):
    segments, count = [], 0
    for rows in _conversation(words // 6 + 1, join=2):
        if count >= words:
            break
        texts = " ".join(row.text for row in rows).split()
        languages = cycle([t if t == "es" else "en" for row in rows for t in row.tags] or ["en"])
        start, count = count / _WORDS_A_SECOND, count + len(texts)
        segment = _segment(texts, languages, start, count / _WORDS_A_SECOND - 0.2)
        segments.append(replace(segment, speaker=("Ana", "Ben")[len(segments) // 5 % 2]))
    plait.save(plait.Transcript(count / _WORDS_A_SECOND, tuple(segments)), path)


@made_once("")
def pairs(path, count, join):
    """References, and hypotheses in which one token in five is replaced, dropped or added to.

    plait is given raw text in tables. The peers are given its tokens, in NIST's `trn` format.
    """
    texts = [" ".join(row.text for row in rows) for rows in _conversation(count, join)]
    references, generator = [*map(scoring_tokens, texts)], random.Random(0)
    words = [*chain.from_iterable(references)]

    def spoil(token):
        other = generator.choice(words)
        return generator.choices([[token], [other], [], [token, other]], [80, 12, 4, 4])[0]

    hypotheses = [[*chain.from_iterable(map(spoil, tokens))] for tokens in references]
    path.mkdir(exist_ok=True)
    for name, side in (("reference", references), ("hypothesis", hypotheses)):
        joined = [*map(" ".join, side)]
        raw = texts if side is references else joined
        write_manifest(path / f"{name}.tsv", [Utterance(str(n), t) for n, t in enumerate(raw)])
        trn = "".join(f"{text} (s_{number})\n" for number, text in enumerate(joined))
        (path / f"{name}.trn").write_text(trn, "utf-8")


@made_once(".txt")
def generated_text(path, tokens, seed):
    """A Markov chain over the commonest words of English and of Chinese.

    Each word mostly picks among followers of its own, and otherwise by Zipf's law. Han characters
    are spaced out, so that the peers see the same tokens.
    """
    lists = [
        [w for w in wordfreq.top_n_list(code, 3 * _VOCABULARY) if regex.fullmatch(letters, w)]
        for code, letters in (("en", "[a-z]+"), ("zh", r"\p{Han}+"))
    ]
    words = np.array([own[:_VOCABULARY] for own in lists], object)
    zipf = np.cumsum(1 / np.arange(3, _VOCABULARY + 3))
    followers = np.searchsorted(zipf, np.random.default_rng(0).random((_VOCABULARY, 30)) * zipf[-1])
    generator, total = np.random.default_rng([1, seed]), 0
    with path.open("w", encoding="utf-8") as file:
        while total < tokens:
            ranks = np.searchsorted(zipf, generator.random((_BATCH, _SENTENCE)) * zipf[-1])
            for step in range(1, _SENTENCE):
                usual = followers[ranks[:, step - 1], generator.zipf(1.5, _BATCH) % 30]
                ranks[:, step] = np.where(generator.random(_BATCH) < 0.7, usual, ranks[:, step])
            switches = generator.random((_BATCH, _SENTENCE)) < [0.5] + [0.1] * (_SENTENCE - 1)
            for row in words[np.cumsum(switches, axis=1) % 2, ranks]:
                line = [token for word in row for token in ([word] if word.isascii() else word)]
                file.write(" ".join(line) + "\n")
                if (total := total + len(line)) >= tokens:
                    break


@made_once(".txt")
def with_sentence_marks(path, tokens):
    with generated_text(tokens, 0).open(encoding="utf-8") as text:
        path.write_text("".join(f"<s> {line.strip()} </s>\n" for line in text), "utf-8")


@made_once(".arpa")
def language_model(path, tokens):
    plait.lm.train(generated_text(tokens, 0), languages="zh,en", order=4, output=path)
