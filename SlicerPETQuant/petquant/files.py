"""Listing files, safe writing, and the versioned JSON that every stored format uses."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from petquant.errors import InputError, naming

StrPath = str | os.PathLike[str]


T = TypeVar("T")

MAX_FILES = 200_000
MAX_STORED_BYTES = 500_000_000


def require_free(path: StrPath, overwrite: bool) -> None:
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Give a file name.")
    if Path(path).exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or ask to overwrite it (--overwrite).")


@contextmanager
def atomic_path(path: StrPath, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block completes."""
    target = Path(path)
    require_free(target, overwrite)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".petquant-") as folder:
        scratch = Path(folder, target.name)
        yield scratch
        scratch.replace(target)


def write_text(path: StrPath, text: str, overwrite: bool = False, encoding: str = "utf-8") -> None:
    with atomic_path(path, overwrite) as scratch:
        scratch.write_text(text, encoding=encoding, newline="")


def read_stored(path: StrPath, parse: Callable[[bytes], T]) -> T:
    with naming(path):
        if Path(path).stat().st_size > MAX_STORED_BYTES:
            raise InputError(f"It is past the size limit of {MAX_STORED_BYTES // 10**6} MB. Is it the right file?")
        return parse(Path(path).read_bytes())


def files_under(folder: Path, most: int = MAX_FILES, deep: bool = True) -> list[Path]:
    names: list[str] = []  # paths would take several times the memory, before the limit is even reached
    for parent, _, own in islice(os.walk(folder), None if deep else 1):
        names += filter(os.path.isfile, (os.path.join(parent, name) for name in own))
        if len(names) > most:
            raise InputError(f"{folder} holds more than the limit of {most:,} files. Give a folder with fewer.")
    return list(map(Path, sorted(names)))


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(path: StrPath) -> str:
    """Changes when the file, or any file under the folder, is added, removed or written."""
    root = Path(path)
    files = sorted(file for file in root.rglob("*") if file.is_file()) if root.is_dir() else [root]
    states = [(str(file.relative_to(root)), (state := file.stat()).st_size, state.st_mtime_ns) for file in files]
    return hashlib.sha256(repr(states).encode()).hexdigest()


@dataclass(frozen=True)
class Format:
    """A stored JSON format. Raising `version` needs a migration in `loads`, and a test on the old file."""

    name: str
    version: int

    def dumps(self, content: Mapping[str, Any], indent: int | None = 2) -> str:
        stamped = {"format": self.name, "format_version": self.version, **content}
        return json.dumps(stamped, indent=indent, allow_nan=False)

    @contextmanager
    def loads(self, text: str | bytes) -> Iterator[dict[str, Any]]:
        """Yield the content. A missing or malformed field met inside the block is reported as damage."""
        try:
            content = json.loads(text)
            if content.pop("format", None) != self.name:
                raise InputError(f"This is not a {self.name} file.")
            if content.pop("format_version") > self.version:
                raise InputError(f"This {self.name} file comes from a newer PETQuant. Update PETQuant to open it.")
            yield content
        except InputError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"This {self.name} file is damaged ({type(error).__name__}: {error}).") from None
