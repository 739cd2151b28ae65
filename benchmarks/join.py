"""Join a manifest's clips into one long recording, for measuring speed and memory."""

import wave
from itertools import cycle
from pathlib import Path

import typer

from plait.audio import SAMPLE_RATE
from plait.audio.channels import mono
from plait.audio.decode import AudioFile
from plait.corpus.manifest import read_manifest
from plait.files import write_text


def main(manifests: list[Path], output: Path, minutes: float = 6) -> None:
    """Write the manifest OUTPUT and a WAV file beside it, repeating the clips if need be."""
    clips = [clip for path in manifests for clip in read_manifest(path, with_audio=True)]
    audio = output.with_suffix(".wav")
    audio.parent.mkdir(parents=True, exist_ok=True)
    texts = []
    with wave.open(str(audio), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for clip in cycle(clips):
            if file.tell() >= minutes * 60 * SAMPLE_RATE:
                break
            for block in mono(AudioFile.open(clip.path).blocks()):
                file.writeframes((block.clip(-1, 1) * 32767).astype("<i2").tobytes())
            texts.append(clip.text)
    languages = ",".join(dict.fromkeys(code for clip in clips for code in clip.languages))
    row = "\t".join([output.stem, audio.name, " ".join(texts), languages])
    write_text(output, f"id\tpath\ttext\tlanguages\n{row}\n")


if __name__ == "__main__":
    typer.run(main)
