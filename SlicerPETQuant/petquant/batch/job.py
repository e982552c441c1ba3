"""One case, as a worker runs it. Its files travel back, so that only the run itself writes to the output folder."""

import tempfile
import threading
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from petquant import __version__
from petquant.batch.command import WRITTEN_FILES, with_column_names
from petquant.batch.inputs import without_paths
from petquant.batch.manifest import Case
from petquant.batch.record import RECORD, Record
from petquant.batch.views import write_views
from petquant.errors import EXPECTED, InputError, explain
from petquant.reports.export import save_result
from petquant.result import Finding

Outcome = dict[str, bytes] | str  # the files of the case's folder, or why there are none

_DICOM_REPORT = "report.dcm"
# A Dask worker may have several threads, which would each load a model and hold a scan.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Exports:
    reports: bool = False
    dicom: bool = False


@dataclass(frozen=True)
class Job:
    case: Case
    fingerprint: str
    exports: Exports
    findings: Sequence[Finding] = ()  # from other rows
    scratch: Path | None = None  # by default, the worker's temporary folder
    version: str = __version__


def run_job(job: Job) -> Outcome:
    with _ONE_AT_A_TIME:
        try:
            if job.version != __version__:
                raise InputError(f"The worker has PETQuant {__version__}, and the run has {job.version}.")
            with tempfile.TemporaryDirectory(prefix="petquant-", dir=job.scratch) as folder:
                _write_case(job, Path(folder))
                return {file.name: file.read_bytes() for file in Path(folder).iterdir()}
        except Exception as error:
            return reason_for(error, job.case)


def reason_for(error: Exception, case: Case) -> str:
    text = explain(error) if isinstance(error, EXPECTED) else f"An error in PETQuant: {type(error).__name__}: {error}"
    return " ".join(with_column_names(without_paths(text, case.inputs)).split())


def _write_case(job: Job, folder: Path) -> None:
    given = vars(job.case.args)
    args = Namespace(**given | {name: folder / file for name, file in WRITTEN_FILES.items() if given.get(name)})
    images = args.images(args) if job.exports.dicom and args.images else None
    if images:
        images.check(folder / _DICOM_REPORT, False)
    result = args.analyse(args)
    result = replace(result, findings=list(dict.fromkeys([*job.findings, *result.findings])))
    if images:
        images.export(result, folder / _DICOM_REPORT, False)
    rows = job.case.analysis.rows(result)
    for name in ("result.json", *["report.html"] * job.exports.reports):
        save_result(result, folder / name)
    pictures = write_views(result, folder)
    record = Record(
        job.fingerprint,
        result.headline,
        result.tone,
        [finding.text for finding in result.findings],
        rows.values,
        rows.not_features,
        pictures,
        sorted(file.name for file in folder.iterdir()),
    )
    (folder / RECORD).write_text(record.to_json(), encoding="utf-8")
