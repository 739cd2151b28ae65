"""A folder of audio files, each with its text in a file of the same name."""

from pathlib import Path

from plait.audio.decode import AUDIO_SUFFIXES
from plait.corpus.exchange.collector import Collector
from plait.corpus.manifest import Utterance
from plait.files import read_text

_TEXT_SUFFIXES = (".txt", ".lab")


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """At any depth and in any letter case, without the hidden ones that systems leave about."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes)
    return sorted(p for p in found if not any(n[0] == "." for n in p.relative_to(folder).parts))


def read(source: Path, found: Collector) -> None:
    """The first level of subfolders names the speakers, as for the Montreal Forced Aligner."""

    def key(path: Path) -> str:
        return str(path.with_suffix("")).casefold()

    texts = {key(path): path for path in reversed(files_in(source, _TEXT_SUFFIXES))}
    sounds = files_in(source, AUDIO_SUFFIXES)
    found.left_out["text files with no audio"] += len(texts.keys() - set(map(key, sounds)))
    for audio in sounds:
        with found.at(audio):
            text = " ".join(read_text(texts[key(audio)]).split()) if key(audio) in texts else ""
            if not text:
                found.left_out["with no transcript"] += 1
                continue
            *folders, _ = parts = audio.relative_to(source).with_suffix("").parts
            found.add(Utterance("-".join(parts), text, audio, folders[0] if folders else None))
