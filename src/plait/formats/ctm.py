"""NIST's time-marked words: recording, channel, start, duration, word, confidence.

With speakers, the token's type and its speaker follow, as in the Rich Transcription evaluations.
"""

from pathlib import Path

import regex

from plait.formats.nist import recording_name, speaker_fields
from plait.types.transcript import Transcript

_OUTER_PUNCTUATION = regex.compile(r"^\p{P}+|[\p{P}--%]+$", regex.V1)


def render(transcript: Transcript, folder: Path) -> str:
    recording, speakers = recording_name(transcript), speaker_fields(transcript)
    has_speakers = any(segment.speaker for segment in transcript.segments)
    rows = []
    for segment in transcript.segments:
        channel = segment.channel or 1
        speaker = f" lex {speakers[segment.voice]}" if has_speakers else ""
        for word in segment.words:
            # Scoring tools would count punctuation as an error. A corrected word may be several.
            texts = [bare for t in word.text.split() if (bare := _OUTER_PUNCTUATION.sub("", t))]
            for index, text in enumerate(texts):
                length = (word.end - word.start) / len(texts)
                start = word.start + index * length
                fields = f"{start:.3f} {length:.3f} {text} {word.confidence:.3f}{speaker}"
                rows.append((channel, start, f"{recording} {channel} {fields}\n"))
    # sclite needs each channel in order of time, also where its speakers overlap.
    rows.sort(key=lambda row: row[:2] if has_speakers else row[:1])
    return "".join(line for _, _, line in rows)
