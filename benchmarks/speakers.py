"""Measure `--speakers` on recorded conversations, and on conversations joined from clips."""

import random
import resource
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, zip_longest
from pathlib import Path

import numpy as np
import regex
import typer
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from scipy.optimize import linear_sum_assignment

import plait
from plait.audio import SAMPLE_RATE, Samples
from plait.audio.channels import readable_mono
from plait.audio.decode import AudioFile
from plait.audio.encode import write_wav
from plait.corpus.manifest import read_manifest
from plait.files import read_text
from plait.pipeline.api import diarize
from plait.pipeline.speakers import speakers_of
from plait.types.utterance import Utterance

# The manifests that conversations are joined from, with the number of people in each.
JOINED = {
    "dev": {"hi-read/test": (2, 3, 4), "es-read/test": (2, 3, 4), "en-timit/test": (2, 3, 4)},
    "test": {"ur-en/test": (2, 3, 4) * 2, "zh-en/test": (2, 3, 4) * 2},
}
CLIPS_EACH = 4
COLLAR = 0.25  # seconds on each side of a boundary

Turn = tuple[float, float, str]


@dataclass(frozen=True)
class Conversation:
    samples: Samples
    languages: tuple[str, ...]
    turns: Sequence[Turn]


Results = Sequence[tuple[Conversation, plait.Transcript]]


def samples_of(clip: Utterance) -> Samples:
    return np.concatenate(list(readable_mono(AudioFile.open(clip.path))))


def turns_in(rttm: str) -> dict[str, list[Turn]]:
    turns = defaultdict(list)
    for line in rttm.splitlines():
        _, name, _, start, length, _, _, speaker, *_ = line.split()
        turns[name].append((float(start), float(start) + float(length), speaker))
    return turns


def recorded(manifest: Path) -> Iterator[Conversation]:
    turns = turns_in(read_text(manifest.with_suffix(".rttm")))
    for row in read_manifest(manifest, with_audio=True):
        yield Conversation(samples_of(row), row.languages, turns[row.id])


def joined(clips: Sequence[Utterance], chance: random.Random) -> Conversation:
    """The clips without their quiet ends, at one level, and with 0.1 to 0.5 s between them."""
    pieces, turns, position = [], [], 0
    for clip in clips:
        samples = samples_of(clip)
        samples *= 0.5 / np.abs(samples).max()
        loud = np.flatnonzero(np.abs(samples) > 0.03)
        samples = samples[max(0, loud[0] - 800) : loud[-1] + 800]
        turns.append(
            (position / SAMPLE_RATE, (position + len(samples)) / SAMPLE_RATE, clip.speaker)
        )
        pieces.append(np.pad(samples, (0, round(chance.uniform(0.1, 0.5) * SAMPLE_RATE))))
        position += len(pieces[-1])
    return Conversation(np.concatenate(pieces), clips[0].languages, turns)


def conversations(manifest: Path, sizes: Sequence[int]) -> Iterator[Conversation]:
    """Among the manifest's speakers who have several clips, in a random order of turns."""
    chance, by_speaker = random.Random(0), defaultdict(list)
    for clip in read_manifest(manifest, with_audio=True):
        by_speaker[clip.speaker].append(clip)
    people = [clips for clips in by_speaker.values() if len(clips) > 1]
    for size in sizes:
        chosen = chance.sample(people if size <= len(people) else [*by_speaker.values()], size)
        clips = [clip for clips in chosen for clip in clips[:CLIPS_EACH]]
        yield joined(chance.sample(clips, len(clips)), chance)


def one_voice(manifest: Path) -> Conversation:
    """English sentences, in turn with the Nepali ones that hold the least English."""
    clips = [replace(clip, speaker="A") for clip in read_manifest(manifest, with_audio=True)]
    clips.sort(key=lambda clip: len(regex.findall(r"\p{Latin}", clip.text)) / len(clip.text))
    english = [clip for clip in clips if not regex.search(r"\p{Devanagari}", clip.text)]
    in_turn = chain.from_iterable(zip_longest(english, clips[: len(english)]))
    return joined(list(in_turn), random.Random(0))


def sets(data: Path, split: str) -> Iterator[tuple[str, list[Conversation]]]:
    yield "en-conversations", list(recorded(data / f"en-conversations/{split}.tsv"))
    for name, sizes in JOINED[split].items():
        yield name.partition("/")[0], list(conversations(data / f"{name}.tsv", sizes))
    if split == "test":  # the other splits have several voices, which they do not label
        yield "ne-en", [one_voice(data / "ne-en/test.tsv")]


def right_words(transcript: plait.Transcript, turns: Sequence[Turn]) -> int:
    """A word is right if its speaker talks at its middle, or else nearest to that.

    Speakers are paired with the reference's so that the most words are right.
    """
    names, people = speakers_of(transcript), sorted({speaker for *_, speaker in turns})
    counts = np.zeros((len(names), len(people)), int)
    for segment in transcript.segments:
        for word in segment.words:
            middle = (word.start + word.end) / 2
            gaps = [(max(start - middle, middle - end, 0), who) for start, end, who in turns]
            for person in {who for gap, who in gaps if gap == min(gaps)[0]}:
                counts[names.index(segment.speaker), people.index(person)] += 1
    return int(counts[linear_sum_assignment(counts, maximize=True)].sum())


def annotation(turns: Sequence[Turn]) -> Annotation:
    result = Annotation()
    for track, (start, end, speaker) in enumerate(turns):
        result[Segment(start, end), track] = speaker
    return result


def report(name: str, results: Results) -> str:
    metric, of_segments = (DiarizationErrorRate(collar=2 * COLLAR) for _ in range(2))
    right = words = counted = 0
    for conversation, transcript in results:
        reference = annotation(conversation.turns)
        hypothesis = annotation([*chain(*turns_in(plait.render(transcript, "rttm")).values())])
        segments = annotation([(s.start, s.end, s.speaker) for s in transcript.segments])
        whole = Timeline([Segment(0, transcript.duration)])
        metric(reference, hypothesis, uem=whole)
        of_segments(reference, segments, uem=whole)
        right += right_words(transcript, conversation.turns)
        words += len(transcript.words)
        counted += len(reference.labels()) == len(hypothesis.labels())
    parts = ("missed detection", "false alarm", "confusion")
    details = ", ".join(f"{part} {metric[part] / metric['total']:.1%}" for part in parts)
    return (
        f"{name}: {right / words:.1%} of {words} words right; the right number of speakers in "
        f"{counted} of {len(results)}; DER {abs(metric):.1%} ({details}), "
        f"or {abs(of_segments):.1%} by segments"
    )


def transcript_of(conversation: Conversation, file: Path, model: str) -> plait.Transcript:
    if not file.exists():
        started, languages = time.process_time(), conversation.languages
        transcript = plait.transcribe(
            conversation.samples, model=model, languages=languages, threads=1
        )
        print(f"{file.stem}: transcribed in {time.process_time() - started:.1f} CPU seconds")
        plait.save(transcript, file)
    return plait.load(file)


def repeated(results: Results, hours: float) -> Results:
    """The conversations again and again, with the times of their transcripts moved to match."""
    parts, offset = [], 0.0
    for conversation, transcript in cycle(results):
        if offset >= hours * 3600:
            break
        segments = (
            plait.Segment(
                tuple(replace(w, start=w.start + offset, end=w.end + offset) for w in s.words)
            )
            for s in transcript.segments
        )
        offset += len(conversation.samples) / SAMPLE_RATE
        parts.append((conversation, plait.Transcript(offset, tuple(segments))))
    return parts


def report_memory(parts: Results, file: Path) -> str:
    """The peak is the process's, so this needs a run in which nothing had to be transcribed."""
    write_wav(file, (conversation.samples for conversation, _ in parts))
    segments = tuple(segment for _, transcript in parts for segment in transcript.segments)
    plain = plait.Transcript(parts[-1][1].duration, segments, audio=file)
    started = time.process_time()
    speakers = speakers_of(diarize(plain, threads=1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    file.unlink()
    return (
        f"{plain.duration:.0f} s: {len(speakers)} speakers in {time.process_time() - started:.0f} "
        f"CPU seconds; the whole process peaked at {peak:.0f} MB"
    )


def main(
    data: Path,
    work: Path,
    split: str = "test",
    model: str = "turbo",
    joined_model: str = "small",
    give_count: bool = False,
    hours: float = 0,
) -> None:
    """Print each set's figures. Transcripts are kept in the folder WORK for the next run.

    With --hours, the sets are then repeated in one recording of that length, to measure memory.
    """
    everything = []
    work.mkdir(parents=True, exist_ok=True)
    for name, group in sets(data, split):
        size = model if name == "en-conversations" else joined_model
        results, cost = [], 0.0
        for index, conversation in enumerate(group):
            plain = transcript_of(conversation, work / f"{name}-{split}-{index}-{size}.json", size)
            count = len({speaker for *_, speaker in conversation.turns}) if give_count else "auto"
            started = time.process_time()
            results.append(
                (conversation, diarize(plain, count, audio=conversation.samples, threads=1))
            )
            cost += time.process_time() - started
        seconds = sum(transcript.duration for _, transcript in results)
        print(f"{report(name, results)}; {cost:.1f} CPU seconds for {seconds:.0f} s")
        everything += results
    if hours:
        print(report_memory(repeated(everything, hours), work / "long.wav"))


if __name__ == "__main__":
    typer.run(main)
