"""Find the file and the channel in a decoding command from `wav.scp`, without running it.

Only options that leave the sound as it is are known. Resampling is one, as plait resamples anyway.
"""

import shlex
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

_PIPE = "-"
_SOX_FORMAT = "-t --type -r --rate -b --bits -c --channels -e --encoding --endian".split()  # noqa: SIM905
_SOX_FLAGS = "-q -V -V0 -V1 -V2 -D -G -R -s -2 -L --no-dither --guard".split()  # noqa: SIM905
_FFMPEG_OPTIONS = "-i -ar -ac -f -acodec -c:a -ab -b:a -v -loglevel -threads -map_channel".split()  # noqa: SIM905


class AudioReference(NamedTuple):
    file: str
    channel: int | None = None  # from 1


def parse_command(command: str) -> AudioReference:
    """It is a `ValueError` if the command does anything but decode one file."""
    lexer = shlex.shlex(command.strip().removesuffix("|"), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    stages: list[list[str]] = [[]]
    for word in lexer:
        if word == "|":
            stages.append([])
        elif word and (word[0] in lexer.punctuation_chars or "$" in word or "`" in word):
            raise _refusal(f"needs a shell for {word!r}")
        else:
            stages[-1].append(word)
    first, *rest = map(_parse_stage, stages)
    channels = [stage.channel for stage in (first, *rest) if stage.channel]
    if first.file == _PIPE or any(stage.file != _PIPE for stage in rest):
        raise _refusal("does not decode one file")
    return AudioReference(first.file, channels[0] if channels else None)


def _parse_stage(words: Sequence[str]) -> AudioReference:
    program = PurePosixPath(words[0]).name if words else ""
    if program not in _PROGRAMS:
        raise _refusal(f"starts {program!r}")
    return _PROGRAMS[program](words[1:])


def _flac(words: Sequence[str]) -> AudioReference:
    flags = ["--stdout", "--decode", "--silent", "--totally-silent", "--force"]
    rest = [w for w in words if not (w.startswith("-") and w[1:] and set(w[1:]) <= set("cdsf"))]
    return AudioReference(_only(_split(rest, flags, [])[1]))


def _sph2pipe(words: Sequence[str]) -> AudioReference:
    options, files = _split(words, ["-p", "-u", "-a"], ["-f", "-c"])
    return AudioReference(_only(files), _channel(options.get("-c")))


def _sox(words: Sequence[str]) -> AudioReference:
    rest = _split(words, _SOX_FLAGS, _SOX_FORMAT)[1]
    if rest[1:2] != [_PIPE]:
        raise _refusal("does not decode one file")
    file, _, *effects = rest
    before = _split(words[: words.index(file)], _SOX_FLAGS, _SOX_FORMAT)[0]
    if before.keys() & {"-r", "--rate"} or "raw" in before.values():
        raise _refusal("overrides the file's header")
    channel = None
    while effects:
        match effects:
            case ["remix", number, *effects] if number == "-" or number.isdecimal():
                channel = channel or (None if number == "-" else _channel(number))
            case ["rate", _, *effects] | ["channels", "1", *effects] | ["dither", *effects]:
                pass
            case _:
                raise _refusal(f"changes the sound with {' '.join(rest[2:])!r}")
    return AudioReference(file, channel)


def _ffmpeg(words: Sequence[str]) -> AudioReference:
    options, outputs = _split(words, ["-y", "-vn", "-nostdin", "-hide_banner"], _FFMPEG_OPTIONS)
    if words.count("-i") != 1 or _only(outputs) not in (_PIPE, "pipe:", "pipe:1"):
        raise _refusal("does not decode one file")
    if "-ar" in words[: words.index("-i")]:
        raise _refusal("overrides the file's header")
    mapped = options.get("-map_channel", "").removeprefix("0.0.")
    return AudioReference(options["-i"], _channel(mapped, first=0) if mapped else None)


_PROGRAMS: dict[str, Callable[[Sequence[str]], AudioReference]] = {
    "cat": lambda words: AudioReference(_only(words)),
    "ffmpeg": _ffmpeg,
    "flac": _flac,
    "sox": _sox,
    "sph2pipe": _sph2pipe,
}


def _split(
    words: Sequence[str], flags: Collection[str], with_values: Collection[str]
) -> tuple[dict[str, str], list[str]]:
    """The options' values, and the words that are no options."""
    options, others = {}, []
    remaining = iter(words)
    for word in remaining:
        if word in with_values:
            options[word] = next(remaining, "")
        elif word == _PIPE or not word.startswith("-"):
            others.append(word)
        elif word not in flags:
            raise _refusal(f"may change the sound with {word!r}")
    return options, others


def _only(files: Sequence[str]) -> str:
    if len(files) != 1:
        raise _refusal("does not decode one file")
    return files[0]


def _channel(number: str | None, first: int = 1) -> int | None:
    if number is None:
        return None
    if not (number.isdecimal() and int(number) >= first):
        raise _refusal(f"has no channel {number!r}")
    return int(number) + 1 - first


def _refusal(cause: str) -> ValueError:
    return ValueError(f"this command {cause}, and plait runs none; give the audio file's path")
