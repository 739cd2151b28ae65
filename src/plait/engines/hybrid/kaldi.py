"""Run Kaldi's programs, with no shell, on files that plait has named."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from plait.errors import PlaitError

VARIABLE = "PLAIT_KALDI"
INSTALL = "micromamba create -p ~/kaldi -c conda-forge 'kaldi=5.5.1172=cpu*'"

# Kaldi runs a file name with a `|` in it as a command. Nothing of the kind gets past this.
_ARGUMENT = re.compile(r"[\w.,:=/+-]+", re.ASCII)
_CAUSE = re.compile(r"^(?:ERROR|FATAL|ASSERTION_FAILED)(?: \(\S+\)|:) *(.+)", re.MULTILINE)
_SIGKILL, _SIGPIPE = 9, 13  # Windows has no names for them
# Work is shared out between processes, and more threads in each would only slow them.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "LC_ALL": "C"}


class KaldiError(PlaitError):
    """Kaldi is missing, or one of its programs failed."""


def find_program(name: str) -> Path:
    """In the folder that `PLAIT_KALDI` names, or in its `bin`; else on the `PATH`."""
    folder = os.path.expanduser(os.environ.get(VARIABLE, ""))  # noqa: PTH111
    places = [folder, str(Path(folder, "bin"))] if folder else [None]
    if program := next(filter(None, (shutil.which(name, path=place) for place in places)), None):
        return Path(program).absolute()
    lack = f"{VARIABLE}={folder} has no {name}" if folder else "hybrid models need Kaldi"
    raise KaldiError(f"{lack}: run `{INSTALL}`, and set {VARIABLE}=~/kaldi/bin")


def require_kaldi() -> None:
    for name in ("compute-mfcc-feats", "fstcompile", "nnet3-compute"):
        find_program(name)


@dataclass(frozen=True)
class Kaldi:
    """Programs run inside `folder` and take names relative to it, so they never see its path."""

    folder: Path
    stage: str
    log: Path
    logs_all: bool = False  # or else only failures

    def run(self, *commands: str, stdin: bytes = b"", may_find_nothing: bool = False) -> bytes:
        """Pipe each command into the next. A command is its arguments, with spaces between."""
        lists = [command.split() for command in commands]
        if odd := [word for words in lists for word in words if not _ARGUMENT.fullmatch(word)]:
            raise ValueError(f"{odd[0]!r} must not reach Kaldi")
        with ExitStack() as stack:
            source: IO[bytes] = stack.enter_context(tempfile.TemporaryFile(dir=self.folder))
            source.write(stdin)
            source.seek(0)
            processes, notes = [], []
            for name, *arguments in lists:
                notes.append(stack.enter_context(tempfile.TemporaryFile(dir=self.folder)))
                process = subprocess.Popen(
                    [find_program(name), *arguments],
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=notes[-1],
                    cwd=self.folder,
                    env=os.environ | _ENVIRONMENT,
                )
                processes.append(stack.enter_context(process))
                stack.callback(process.kill)
                source.close()  # so that a program learns of it when its reader has gone
                assert process.stdout
                source = process.stdout
            output = source.read()
            codes = [process.wait() for process in processes]
            if may_find_nothing and not output:  # for which Kaldi's programs give a status of 1
                codes = [code * (code != 1) for code in codes]
            self._check(commands, codes, notes)
        return output

    def write(self, name: str, content: str | bytes) -> str:
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    @contextmanager
    def scratch(self) -> Iterator[str]:
        """The name of a folder for one job's files."""
        name = f"scratch-{secrets.token_hex(6)}"
        (self.folder / name).mkdir()
        try:
            yield name
        finally:
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def _check(
        self, commands: tuple[str, ...], codes: list[int], notes: Sequence[IO[bytes]]
    ) -> None:
        if -signal.SIGINT in codes:
            raise KeyboardInterrupt
        if not (self.logs_all or any(codes)):
            return
        texts = []
        for note in notes:
            note.seek(0)
            texts.append(note.read().decode(errors="replace"))
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a", encoding="utf-8") as file:
            file.write("".join(f"$ {line}\n{t}" for line, t in zip(commands, texts, strict=True)))
        # A broken pipe only follows from the failure of a later program.
        failed = sorted((code == -_SIGPIPE, n) for n, code in enumerate(codes) if code)
        if failed:
            at = failed[0][1]
            name, cause = commands[at].split()[0], _cause(texts[at], codes[at])
            raise KaldiError(f"{self.stage}: Kaldi's {name} failed: {cause} (log: {self.log})")


def _cause(text: str, code: int) -> str:
    if match := _CAUSE.search(text):
        return match[1].strip()[:300]
    if code < 0:
        return f"{signal.strsignal(-code)}" + ", perhaps for lack of memory" * (code == -_SIGKILL)
    # A program that could use none of its input only warns of each.
    last = [line for line in text.splitlines() if line and not line.startswith("LOG")]
    return re.sub(r"^WARNING \(\S+\) ", "", last[-1])[:300] if last else f"exit status {code}"
