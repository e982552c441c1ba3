"""A `petquant` command in a process of its own, where torch and process pools cannot harm Slicer."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from petquant.errors import InputError
from petquant.progress import PROCESS_LINE, Listener, parse_line

LIBRARY_FOLDER = Path(__file__).parents[1]  # where `-m` finds the package
_LAST_LINES = 10


def python_arguments(arguments: Sequence[object]) -> list[str]:
    return ["-X", "utf8", "-m", "petquant", *map(str, arguments), "--json", "--progress"]


class ErrorStream:
    """What a worker says on standard error: who it is, how far it has got, and why it failed."""

    def __init__(self, progress: Listener | None) -> None:
        self._progress, self._messages = progress, list[str]()
        self._process_id: int | None = None

    def read(self, raw: bytes) -> None:
        line = raw.decode(errors="replace").rstrip()
        if line.startswith(PROCESS_LINE):
            self._process_id = int(line.removeprefix(PROCESS_LINE))
        elif not (step := parse_line(line)):
            self._messages.append(line.removeprefix("petquant: "))
        elif self._progress:
            self._progress(*step)

    def stop_worker(self) -> bool:
        """False if it has not yet said who it is."""
        process_id, self._process_id = self._process_id, None  # a second signal would cut its tidying short
        if process_id:
            with suppress(OSError):  # it has just ended
                os.kill(process_id, signal.SIGTERM)
        return process_id is not None

    @property
    def failure(self) -> str:
        return "\n".join(self._messages[-_LAST_LINES:]) or "The worker process stopped unexpectedly."


def run_worker(arguments: Sequence[object], progress: Listener | None = None) -> bytes:
    """Returns the command's JSON when it has finished."""
    command, errors = [sys.executable, "-P", *python_arguments(arguments)], ErrorStream(progress)
    search = [str(LIBRARY_FOLDER), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search)}
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, env=environment) as process:
            try:
                for line in process.stderr or ():
                    errors.read(line)
            except BaseException:  # an interrupted call must not leave the run going
                if not errors.stop_worker():
                    process.terminate()
                raise
        if process.returncode:
            raise InputError(errors.failure)
        output.seek(0)
        return output.read()
