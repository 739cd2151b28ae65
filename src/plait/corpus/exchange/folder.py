"""A folder of audio files, each with its text in a file of the same name."""

import unicodedata
from pathlib import Path

from plait.audio.decode import AUDIO_SUFFIXES
from plait.corpus.exchange.collector import NO_TRANSCRIPT, Collector
from plait.files import read_text
from plait.types.utterance import Utterance

TEXT_SUFFIXES = (".txt", ".lab")
_NOTES = ("readme", "license", "licence", "copying")


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """List the files with these suffixes, at any depth and in any letter case, but none hidden."""
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes)
    return sorted(p for p in paths if not any(n[0] == "." for n in p.relative_to(folder).parts))


def is_note(text: Path) -> bool:
    return text.stem.casefold() in _NOTES


def read(source: Path, collector: Collector) -> None:
    """The first level of subfolders names the speakers, as for the Montreal Forced Aligner."""

    def key(path: Path) -> str:
        return unicodedata.normalize("NFC", str(path.with_suffix(""))).casefold()

    texts = {key(path): path for path in reversed(files_in(source, TEXT_SUFFIXES))}
    recordings = files_in(source, AUDIO_SUFFIXES)
    for name in sorted(texts.keys() - set(map(key, recordings))):
        if is_note(texts[name]):
            collector.skip("notes on the corpus", str(texts[name]))
        else:
            collector.problems.append(f"{texts[name]}: found no audio of the same name")
    for audio in recordings:
        with collector.at(audio):
            text = " ".join(read_text(texts[key(audio)]).split()) if key(audio) in texts else ""
            if not text:
                collector.skip(NO_TRANSCRIPT)
                continue
            *folders, _ = parts = audio.relative_to(source).with_suffix("").parts
            collector.add(Utterance("-".join(parts), text, audio, folders[0] if folders else None))
