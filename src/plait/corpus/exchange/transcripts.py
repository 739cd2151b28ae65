"""Import plait's transcripts as a corpus."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from plait.corpus.exchange.collector import NO_TRANSCRIPT, Collector
from plait.corpus.exchange.folder import files_in
from plait.types.transcript import Transcript
from plait.types.utterance import Utterance


def read(
    parse: Callable[[str, Path], Transcript],
    as_utterances: Callable[[Transcript], list[Utterance]],
    source: Path,
    collector: Collector,
) -> None:
    """Make an utterance of each segment. Speakers are numbered anew in each transcript."""
    for path in files_in(source, (".json",)) if source.is_dir() else [source]:
        name = "-".join(path.relative_to(source).with_suffix("").parts) if source.is_dir() else ""
        with collector.at(path):
            transcript = parse(collector.text(path), path)
            if not (transcript.audio and transcript.audio.is_file()):
                raise ValueError(f"no audio file at {str(transcript.audio or '')!r}")
            name = name or transcript.audio.stem
            mark = collector.partial_mark(path, is_marked=transcript.partial)
            if not transcript.segments:
                collector.skip(NO_TRANSCRIPT)
            for number, utterance in enumerate(as_utterances(transcript), 1):
                speaker = utterance.speaker and f"{name}/{utterance.speaker}"
                collector.add(
                    replace(utterance, id=f"{name}-{number:04}", speaker=speaker, extra=mark)
                )
