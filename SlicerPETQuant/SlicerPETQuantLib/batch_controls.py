"""Drafting a manifest and running it, both in the worker process."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import qt

from petquant.api.batch import listing_option
from petquant.batch.folder import INDEX
from petquant.batch.manifest import commands_of, read_manifest
from petquant.cli.main import build_parser
from petquant.result import Finding, Result
from petquant.ui.dialogs import ask_for_folder, ask_for_table, ask_where_to_save
from petquant.ui.feedback import reporting_errors, wait_for
from petquant.ui.packages import ensure_packages
from petquant.ui.packages import ensure_torch as ensure_torch
from petquant.ui.panel import Panel
from petquant.ui.result_card import ResultCard
from petquant.ui.worker import JobBar
from SlicerPETQuantLib.logic import database_files

_PACKAGES = ("filelock", "joblib", "psutil")


class BatchControls:
    """A run has nothing to do with the scene, and goes on when that is closed."""

    def __init__(self, panel: Panel) -> None:
        self._ui = ui = panel.ui
        self.manifest: Path | None = None
        self.output: Path | None = None
        self.result: Result | None = None
        self.job, self.card = panel.place("batchResult", JobBar()), panel.place("batchResult", ResultCard())
        ui.draftAnalysisCombo.addItems([name for name, c in commands_of(build_parser).items() if "pet" in c.columns])
        actions = {
            ui.draftFolderButton: self._draft_from_folder,
            ui.draftDatabaseButton: self._draft_from_database,
            ui.manifestButton: self._choose_manifest,
            ui.editManifestButton: lambda: _open(self.manifest),
            ui.batchOutputButton: self._choose_output,
            ui.runBatchButton: self._run,
            ui.openIndexButton: lambda: _open(self.output and self.output / INDEX),
            ui.openOutputButton: lambda: _open(self.output),
        }
        for button, action in actions.items():
            button.connect("clicked()", partial(self._act, action))
        self._until_idle = qt.QTimer()  # the buttons come back however a job ends
        self._until_idle.setSingleShot(True)
        self._until_idle.connect("timeout()", self._update)
        ui.schedulerEdit.connect("textChanged(QString)", self._update)
        self._update()

    def close(self) -> None:
        self._until_idle.disconnect("timeout()")

    def _act(self, action: Callable[[], None]) -> None:
        with reporting_errors(wait_cursor=False):
            action()
        self._update()

    def _update(self, *_: Any) -> None:
        ui, busy = self._ui, "Wait for the run to end, or cancel it." if self.job.running else ""
        for button, path in ((ui.manifestButton, self.manifest), (ui.batchOutputButton, self.output)):
            button.text = path.name.replace("&", "&&") if path else "Choose..."
            wait_for(button, busy, str(path or ""))
        for button in (ui.draftFolderButton, ui.draftDatabaseButton):
            wait_for(button, busy, "One row for each PET, paired with its CT.")
        no_manifest = "" if self.manifest else "Choose or draft a manifest first."
        wait_for(ui.editManifestButton, no_manifest, "Opens it in your spreadsheet program.")
        wait_for(ui.runBatchButton, busy or no_manifest, "Cases that are done, and have not changed, are kept.")
        finished = self.output and (self.output / INDEX).exists() and not busy
        for button in (ui.openIndexButton, ui.openOutputButton):
            wait_for(button, "" if finished else "There are no results yet.")
        ui.workersSpin.enabled = not ui.schedulerEdit.text.strip()
        self.card.widget.visible = self.result is not None
        if busy:
            self._until_idle.start(100)

    def _use(self, manifest: Path) -> None:
        self.manifest, self.output, self.result = manifest, manifest.with_name(f"{manifest.stem}-results"), None

    def _choose_manifest(self) -> None:
        if path := ask_for_table("Choose a manifest"):
            self._use(path)

    def _choose_output(self) -> None:
        if path := ask_for_folder("Choose a folder for the results"):
            self.output, self.result = path, None

    def _draft_from_folder(self) -> None:
        if folder := ask_for_folder("Choose a folder of DICOM"):
            self._draft([folder])

    def _draft_from_database(self) -> None:
        self._draft(listing_option(database_files(), self.job.folder))

    def _draft(self, source: Sequence[object]) -> None:
        if path := ask_where_to_save("Save the manifest as", "manifest.csv"):
            options = ["--analysis", self._ui.draftAnalysisCombo.currentText, "-o", path, "--overwrite"]
            self.result = None
            self.job.start(["manifest", *source, *options], partial(self._drafted, path))

    def _drafted(self, path: Path, output: bytes) -> None:
        self._use(path)
        self._show(output)

    def _run(self) -> None:
        assert self.manifest is not None
        self.result = None
        ui, cases = self._ui, read_manifest(self.manifest, build_parser).cases
        scheduler, workers = ui.schedulerEdit.text.strip(), ui.workersSpin.value
        if scheduler:
            ready, options = ensure_packages(*_PACKAGES, "distributed"), [f"--scheduler={scheduler}"]
        else:
            needed = {"numba"} if any(case.analysis.command[0] == "radiomics" for case in cases) else set()
            ready = ensure_packages(*_PACKAGES, *needed, *["matplotlib"] * ui.reportsCheck.checked)
            ready = ready and (not any(case.segments for case in cases) or ensure_torch())
            options = [f"--workers={workers}"] if workers else []
        if ready:
            options += ["--reports"] * ui.reportsCheck.checked + ["--dicom"] * ui.batchDicomCheck.checked
            self.job.start(["batch", self.manifest, "-o", self.output, *options], self._show)

    def _show(self, output: bytes) -> None:
        """The reasons are shown as findings, since a table would cut them short."""
        self.result = Result.from_json(output)
        failures = [row for table in self.result.tables for row in table.rows]
        reasons = [Finding("failed", f"{row['case']} failed. {row['reason']}") for row in failures]
        self.card.show(replace(self.result, tables=[], findings=[*self.result.findings, *reasons]))


def _open(path: Path | None) -> None:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))
