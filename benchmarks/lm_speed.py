"""Train a 4-gram model on generated text beside IRSTLM, and report time and peak memory.

    python benchmarks/lm_speed.py WORK 10000000 [--alone]

The text is a Markov chain over wordfreq's 250,000 commonest words of English and of Chinese.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import regex
import wordfreq

WORDS, LENGTH, BATCH = 250_000, 12, 100_000


def generate(path, tokens):
    """Each word mostly picks among followers of its own, and otherwise by Zipf's law."""
    lists = [
        [word for word in wordfreq.top_n_list(code, 3 * WORDS) if regex.fullmatch(letters, word)]
        for code, letters in (("en", "[a-z]+"), ("zh", r"\p{Han}+"))
    ]
    words = np.array([own[:WORDS] for own in lists], object)
    random, total = np.random.default_rng(0), 0
    zipf = np.cumsum(1 / np.arange(3, WORDS + 3))
    followers = np.searchsorted(zipf, random.random((WORDS, 30)) * zipf[-1])
    with path.open("w", encoding="utf-8") as file:
        while total < tokens:
            ranks = np.searchsorted(zipf, random.random((BATCH, LENGTH)) * zipf[-1])
            for step in range(1, LENGTH):
                usual = followers[ranks[:, step - 1], random.zipf(1.5, BATCH) % 30]
                ranks[:, step] = np.where(random.random(BATCH) < 0.7, usual, ranks[:, step])
            switches = random.random((BATCH, LENGTH)) < [0.5] + [0.1] * (LENGTH - 1)
            for row in words[np.cumsum(switches, axis=1) % 2, ranks]:
                # Han is spaced out for IRSTLM, so that both see the same tokens.
                line = [token for word in row for token in ([word] if word.isascii() else word)]
                file.write(f"<s> {' '.join(line)} </s>\n")
                if (total := total + len(line)) >= tokens:
                    break


def measure(name, *command):
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, gigabytes = time.monotonic() - start, usage.ru_maxrss * 1024 / 1e9
    print(f"{name}: {seconds:.0f} s, {gigabytes:.2f} GB, exit status {status}", flush=True)


if __name__ == "__main__":
    work, tokens = Path(sys.argv[1]), int(sys.argv[2])
    work.mkdir(exist_ok=True)
    text, ours, theirs = work / f"{tokens}.txt", work / "plait.arpa", work / "irstlm.arpa"
    if not text.exists():
        generate(text, tokens)
    settings = ["--languages", "zh,en", "--order", "4", "--overwrite", "--output", ours]
    measure("plait", sys.executable, "-m", "plait", "lm", "train", text, *settings)
    with ours.open(encoding="utf-8") as file:
        print(*(line.strip() for line in file.readlines(500) if line.startswith("ngram")))
    if "--alone" not in sys.argv:
        settings = ["-n=4", "-lm=ImprovedKneserNey", "-ps=no"]
        measure("IRSTLM", "irstlm", "tlm", f"-tr={text}", *settings, f"-oarpa={theirs}")
