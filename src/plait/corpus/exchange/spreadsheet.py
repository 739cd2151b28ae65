"""A CSV or TSV table with a row for each clip. Common Voice's tables are one kind."""

from pathlib import Path

from plait.corpus.exchange.collector import Collector, find_audio
from plait.corpus.manifest import parse_row
from plait.corpus.table import read_table
from plait.errors import FileError

# Where a table has several of one column's names, the first here is taken.
_NAMES = {
    "id": "utterance_id utt_id utt",
    "path": "audio audio_path audio_file audio_filepath file file_name filename file_path "
    "filepath wav wav_path wav_filename",
    "text": "sentence transcript transcription",
    "speaker": "client_id speaker_id spk spk_id",
    "languages": "language lang locale",
    "start": "start_time",
    "end": "end_time",
}
_AUDIO_FOLDERS = ("", "clips", "audio", "wavs", "wav")


def read(source: Path, found: Collector) -> None:
    path = source / "validated.tsv" if source.is_dir() else source
    aliases = {ours: [ours, *theirs.split()] for ours, theirs in _NAMES.items()}
    aliases |= {ours: [theirs] for ours, theirs in found.choices.columns.items()}
    folders = [path.parent / name for name in _AUDIO_FOLDERS]
    required = ["path", "text", *found.choices.columns]
    try:
        rows = list(read_table(path, dict.fromkeys(required), aliases))
    except FileError as error:
        advice = "; --column text=NAME says which is which" if "no header" in str(error) else ""
        raise FileError(f"{error}{advice}") from error
    for number, row in rows:
        with found.at(path, number):
            audio = find_audio(row.get("path", ""), *folders)
            if not row.get("text"):
                found.left_out["with no transcript"] += 1
                continue
            name = "-".join(filter(None, [audio.stem, row.get("start"), row.get("channel")]))
            cells = {
                "id": row.get("id") or found.free_id(name, audio),
                "path": str(audio.absolute()),
            }
            found.add(parse_row(row | cells, Path()))
