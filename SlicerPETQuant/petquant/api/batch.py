"""The documented names for cohorts: `from petquant.api import batch`. See docs/batch.md.

Both run the command in a process of its own, so they are safe in Slicer, in a notebook and in any script.
"""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from petquant.files import StrPath
from petquant.progress import Listener, format_line
from petquant.result import Result
from petquant.worker import run_worker

__all__ = ["draft_manifest", "run_batch"]


def _print_progress(percent: int, message: str) -> None:
    if percent % 5 == 0:
        print(format_line(percent, message), flush=True)


def run_batch(
    manifest: StrPath,
    output: StrPath,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    reports: bool = False,
    dicom: bool = False,
    overwrite: bool = False,
    progress: Listener | None = _print_progress,
) -> Result:
    """Run the cases that are not done yet, and return a summary. The numbers are in `output`/results.csv."""
    values = {"output": output, "workers": workers, "scheduler": scheduler}
    flags = {"reports": reports, "dicom": dicom, "overwrite": overwrite}
    options = [f"--{name}={value}" for name, value in values.items() if value is not None]
    return _run(["batch", Path(manifest).absolute(), *options, *(f"--{n}" for n in flags if flags[n])], progress)


def draft_manifest(
    source: StrPath | Iterable[StrPath],
    path: StrPath,
    analysis: str = "measure",
    *,
    overwrite: bool = False,
    progress: Listener | None = _print_progress,
) -> Result:
    """`source` is a folder of DICOM, or DICOM files."""
    options = ["manifest", f"--output={path}", f"--analysis={analysis}", *["--overwrite"] * overwrite]
    if isinstance(source, str | os.PathLike):
        return _run([*options, Path(source).absolute()], progress)
    with tempfile.TemporaryDirectory(prefix="petquant-") as folder:
        return _run([*options, *listing_option(source, Path(folder))], progress)


def listing_option(files: Iterable[StrPath], scratch: Path) -> list[object]:
    """The option that hands the files to `petquant manifest`. There are too many for a command line."""
    (scratch / "files.txt").write_text("\n".join(map(str, files)), "utf-8", "surrogateescape")
    return ["--files-from", scratch / "files.txt"]


def _run(arguments: Sequence[object], progress: Listener | None) -> Result:
    return Result.from_json(run_worker(arguments, progress))
