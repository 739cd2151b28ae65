"""Read speaker turns from NIST's RTTM."""

import re
from pathlib import Path

from plait.corpus.cells import parse_seconds
from plait.corpus.conversations.recording import Recording, Turn
from plait.corpus.manifest import report_problems
from plait.files import read_text

# NIST's other types of line, which hold no turn.
_OTHER_TYPES = re.compile(
    r"SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P"
)
_COMMENT = (";", "#")
_ABSENT = "<NA>"
_FORM = "SPEAKER recording 1 start duration <NA> <NA> speaker <NA> <NA>"


def read_rttm(path: Path) -> list[Recording]:
    """Read every line, and report all that is wrong with them at once. Channels are ignored."""
    turns: dict[str, list[Turn]] = {}
    problems = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = line.lstrip("\ufeff").split()  # a byte-order mark stays where files were joined
        if not fields or fields[0].startswith(_COMMENT) or _OTHER_TYPES.fullmatch(fields[0]):
            continue
        try:
            turn = _turn(fields)
            turns.setdefault(fields[1], []).append(turn)
        except ValueError as error:
            problems.append(f"{path}: line {number}: {error}")
    report_problems(path, problems)
    return [Recording(name, None, tuple(spoken)) for name, spoken in turns.items()]


def _turn(fields: list[str]) -> Turn:
    if fields[0].upper() != "SPEAKER" or len(fields) < 8:
        raise ValueError(f"should be `{_FORM}`")
    start, duration = map(parse_seconds, fields[3:5])
    # Some tools leave the spaces in `Speaker 1`, so the name runs up to the last two fields.
    speaker = " ".join(field for field in fields[7 : max(8, len(fields) - 2)] if field != _ABSENT)
    if not speaker:
        raise ValueError(f"names no speaker; it should be `{_FORM}`")
    return Turn(start, start + duration, speaker)
