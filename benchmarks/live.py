"""Play manifests at real speed into the streaming recogniser, and set it beside offline runs."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import plait
from plait.audio import SAMPLE_RATE, Samples
from plait.audio.channels import mono
from plait.audio.decode import AudioFile
from plait.audio.speech import FRAME_SECONDS, detect_speech
from plait.corpus.manifest import read_manifest
from plait.engines.allocator import reuse_memory
from plait.scoring.measures import score
from plait.types.utterance import Utterance

PIECE = SAMPLE_RATE // 10
TAIL = 1.5  # seconds of silence after a recording, so that its last pause has to be found too


@dataclass
class Result:
    first: list[float] = field(default_factory=list)  # from speech starting to its first words
    final: list[float] = field(default_factory=list)  # from speech ending to its last final word
    words: list[float] = field(default_factory=list)  # from a word's end to its being final
    unheard: int = 0  # utterances that got no final word
    errors: list[tuple[int, int, int]] = field(default_factory=list)  # live, offline, tokens

    def row(self, label: str) -> str:
        live, offline, tokens = np.sum(self.errors, axis=0)
        cells = [label, len(self.final), self.unheard]
        for delays in (self.first, self.final, self.words):
            cells.append(" / ".join(f"{s:.2f}" for s in np.percentile(delays, [50, 90, 100])))
        cells.append(f"{np.mean(np.array(self.first) <= 2):.0%}")
        cells += [live, offline, tokens, f"{live / offline:.2f}"] if tokens else [""] * 4
        return f"| {' | '.join(map(str, cells))} |"


def play(live: plait.LiveTranscription, samples: Samples) -> list[tuple[float, plait.Update]]:
    """Each update, with the time in the recording at which it came."""
    started = time.monotonic()

    def speak() -> None:
        for first in range(0, len(samples), PIECE):
            time.sleep(max(0, started + (first + PIECE) / SAMPLE_RATE - time.monotonic()))
            live.feed(samples[first : first + PIECE])
        live.close()

    threading.Thread(target=speak).start()
    return [(time.monotonic() - started, update) for update in live]


def time_utterances(
    reference: Utterance,
    samples: Samples,
    updates: list[tuple[float, plait.Update]],
    result: Result,
) -> None:
    """An utterance is a true span, or the whole clip, less the silence at its ends."""
    spoken = np.flatnonzero([frame.is_speech for frame in detect_speech([samples])]) * FRAME_SECONDS
    finals = [(at, word) for at, u in updates for segment in u.final for word in segment.words]
    partials = [(at, word) for at, update in updates for word in update.partial]
    result.words += [at - word.end for at, word in finals]
    for start, end in [(span.start, span.end) for span in reference.spans] or [(0, np.inf)]:
        inside = spoken[(spoken >= start) & (spoken < end)]
        shown, settled = (
            [at for at, word in words if start <= (word.start + word.end) / 2 < end]
            for words in (partials, finals)
        )
        if not settled:
            result.unheard += 1
            continue
        result.first.append(min(shown + settled) - inside[0])
        result.final.append(max(settled) - inside[-1] - FRAME_SECONDS)


def recordings(manifest: Path, limit: int | None, *, join: bool) -> list[tuple[Utterance, Samples]]:
    references = read_manifest(manifest, with_audio=True)[:limit]
    sounds = [np.concatenate(list(mono(AudioFile.open(r.path).blocks()))) for r in references]
    if not join:
        return list(zip(references, sounds, strict=True))
    text = " ".join(reference.text for reference in references)
    whole = Utterance(manifest.stem, text, languages=references[0].languages)
    return [(whole, np.concatenate(sounds))]


def main(
    manifests: list[Path],
    model: str = "small",
    threads: int = 2,
    limit: Annotated[int | None, typer.Option(help="Recordings to take from each.")] = None,
    join: Annotated[bool, typer.Option(help="Play each manifest as one recording.")] = False,
) -> None:
    """Print a Markdown table. Delays are seconds: median / 90th percentile / longest."""
    reuse_memory()  # as the command does
    recognizer = plait.load_model(model, device="cpu", threads=threads)
    columns = (
        "Utterances | Unheard | First words | Last word final | Each word final | First within 2 s"
    )
    print(f"| Set | {columns} | Live errors | Offline | Tokens | Ratio |\n" + "| --- " * 11 + "|")
    pooled = Result()
    for manifest in manifests:
        result = Result()
        for reference, samples in recordings(manifest, limit, join=join):
            live = plait.live(model=recognizer, languages=reference.languages)
            updates = play(live, np.pad(samples, (0, round(TAIL * SAMPLE_RATE))))
            offline = plait.transcribe(samples, model=recognizer, languages=reference.languages)
            counts = [
                score([reference], {reference.id: Utterance(reference.id, transcript.text)}).total
                for transcript in (live.transcript, offline)
            ]
            for into in (result, pooled):
                time_utterances(reference, samples, updates, into)
                into.errors.append((counts[0].errors, counts[1].errors, counts[0].tokens))
        print(result.row(f"{manifest.resolve().parent.name}/{manifest.stem}"), flush=True)
    print(pooled.row("pooled"))


if __name__ == "__main__":
    typer.run(main)
