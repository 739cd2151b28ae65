"""NIST's time-marked words: recording, channel, start, duration, word, confidence."""

from pathlib import Path

import regex

from plait.types.transcript import Transcript


def render(transcript: Transcript, folder: Path) -> str:
    recording = regex.sub(r"[\s;]+", "_", transcript.audio.stem if transcript.audio else "audio")
    lines = []
    for segment in sorted(transcript.segments, key=lambda segment: segment.channel or 1):
        for word in segment.words:
            # Scoring tools would count punctuation as an error. A corrected word may be several.
            bare = (
                regex.sub(r"^\p{P}+|[\p{P}--%]+$", "", text, flags=regex.V1)
                for text in word.text.split()
            )
            texts = list(filter(None, bare))
            for index, text in enumerate(texts):
                length = (word.end - word.start) / len(texts)
                lines.append(
                    f"{recording} {segment.channel or 1} {word.start + index * length:.3f} "
                    f"{length:.3f} {text} {word.confidence:.3f}\n"
                )
    return "".join(lines)
