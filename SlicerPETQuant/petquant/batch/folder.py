"""A run's output folder. A case's folder appears whole or not at all, and nothing of worth is ever deleted."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from petquant.batch.manifest import Case
from petquant.batch.record import RECORD, Record
from petquant.errors import InputError, naming
from petquant.files import Format, digest_of, require_free

RUN_FORMAT = Format("petquant-batch", 1)
TABLE, INDEX = "results.csv", "index.html"

_STATE, _LOCK, _SCRATCH, _CASES, _EARLIER = (
    ".petquant-batch.json",
    ".petquant-lock",
    ".petquant-work",
    "cases",
    "earlier",
)
_LONGEST_NAME = 60


def case_folder(case: Case) -> str:
    """Relative, and safe on any file system. A name that had to change gets a digest, to stay distinct."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", case.name)[:_LONGEST_NAME]
    digest = "" if safe == case.name else f"~{_digest(case.name.encode())[:10]}"
    return f"{_CASES}/{case.analysis.name}_{safe}{digest}"


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.scratch = path, path / _SCRATCH
        self.kept_table = ""  # where an edited table went

    @contextmanager
    def claimed(self, overwrite: bool) -> Iterator[None]:
        """Keep other runs out, and take away the last run's table, which may no longer hold."""
        from filelock import FileLock, Timeout

        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Give a folder.")
        for name in (TABLE, INDEX):
            require_free(self.path / name, overwrite or (self.path / _STATE).exists())
        self.scratch.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / _LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path}: another run is writing to this folder.") from None
        with lock:
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch.mkdir(exist_ok=True)
            try:
                self._withdraw_table()
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)

    def holds(self, path: Path) -> bool:
        """Whether the path lies in a case's folder, which a run may move."""
        return any(each.parent == self.path / _CASES and (each / RECORD).exists() for each in (path, *path.parents))

    def record(self, case: Case) -> Record:
        return Record.from_json((self.path / case_folder(case) / RECORD).read_bytes())

    def resume(self, case: Case, fingerprint: str | None) -> bool:
        """Whether the case is done. A folder from other inputs is put aside, and comes back with those inputs."""
        folder = self.path / case_folder(case)
        if folder.exists():
            stored = _fingerprint_of(folder)
            if fingerprint and stored == fingerprint:
                return True
            self._put_aside(folder, f"{folder.name}.{(stored or 'incomplete')[:12]}")
        earlier = self.path / _EARLIER / f"{folder.name}.{(fingerprint or '')[:12]}"
        if fingerprint and _fingerprint_of(earlier) == fingerprint:
            folder.parent.mkdir(exist_ok=True)
            earlier.rename(folder)
        return folder.exists()

    def store(self, case: Case, files: Mapping[str, bytes]) -> None:
        folder, staged = self.path / case_folder(case), self.scratch / "case"
        staged.mkdir()
        for name, content in files.items():
            (staged / Path(name).name).write_bytes(content)
        folder.parent.mkdir(exist_ok=True)
        staged.rename(folder)

    def publish(self) -> None:
        """Move the table and the index from the scratch folder into place."""
        self._write_state(digest_of(self.scratch / TABLE))
        for name in (INDEX, TABLE):
            (self.scratch / name).replace(self.path / name)

    def _withdraw_table(self) -> None:
        table, state = self.path / TABLE, self.path / _STATE
        if state.exists():
            with naming(state), RUN_FORMAT.loads(state.read_bytes()) as stored:
                written = stored["table_sha256"]
            if table.exists() and digest_of(table) != written:
                self.kept_table = self._put_aside(table, "results-edited", ".csv")
        for name in (TABLE, INDEX):
            (self.path / name).unlink(missing_ok=True)
        self._write_state(None)

    def _write_state(self, table_digest: str | None) -> None:
        (self.scratch / _STATE).write_text(RUN_FORMAT.dumps({"table_sha256": table_digest}), encoding="utf-8")
        (self.scratch / _STATE).replace(self.path / _STATE)

    def _put_aside(self, path: Path, stem: str, suffix: str = "") -> str:
        names = (f"{_EARLIER}/{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
        name = next(name for name in names if not (self.path / name).exists())
        (self.path / _EARLIER).mkdir(exist_ok=True)
        path.rename(self.path / name)
        return name


def _fingerprint_of(folder: Path) -> str | None:
    """None unless the folder is whole."""
    with suppress(InputError, OSError):
        record = Record.from_json((folder / RECORD).read_bytes())
        if all((folder / name).stat().st_size for name in record.files):
            return record.fingerprint
    return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
