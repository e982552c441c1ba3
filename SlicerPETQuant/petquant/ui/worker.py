"""Long work in a worker process, with progress and Cancel. A Python thread would get no time in Slicer."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import qt

from petquant.ui.feedback import show_error
from petquant.worker import LIBRARY_FOLDER, ErrorStream, python_arguments


class JobBar:
    """Runs one `petquant` command at a time, and shows only while it runs."""

    def __init__(self) -> None:
        self.widget, self.progress, self.cancel_button = qt.QWidget(), qt.QProgressBar(), qt.QPushButton("Cancel")
        layout = qt.QHBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.progress, 1)
        layout.addWidget(self.cancel_button)
        self.widget.hide()
        self.cancel_button.connect("clicked()", self.cancel)
        self._process = qt.QProcess(self.widget)
        self._process.setWorkingDirectory(str(LIBRARY_FOLDER))
        self._process.connect("readyReadStandardError()", self._read_errors)
        self._process.connect("finished(int,QProcess::ExitStatus)", self._finished)
        self._on_done: Callable[[bytes], None] | None = None
        self._errors, self._unread = ErrorStream(None), b""
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    @property
    def folder(self) -> Path:
        """For the next job's files. It also holds the worker's temporary ones, and goes however the job ends."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="petquant-", ignore_cleanup_errors=True)
        return Path(self._scratch.name)

    @property
    def running(self) -> bool:
        return bool(self._process.state() != qt.QProcess.NotRunning)

    def start(self, arguments: Sequence[object], on_done: Callable[[bytes], None]) -> None:
        """Paths must be absolute. `on_done` gets the command's JSON, unless it fails or is cancelled."""
        if self.running:
            return
        self._on_done, self._errors, self._unread = on_done, ErrorStream(self._show_progress), b""
        self.progress.value, self.progress.format = 0, "Starting"
        environment = qt.QProcessEnvironment.systemEnvironment()
        environment.insert("TMPDIR", str(self.folder))
        self._process.setProcessEnvironment(environment)
        self._process.start(shutil.which("PythonSlicer") or "PythonSlicer", python_arguments(arguments))
        if self._process.waitForStarted():
            self.widget.show()
        else:
            show_error(f"The worker process did not start: {self._process.errorString()}")

    def cancel(self) -> None:
        self._on_done = None
        if self.running:
            self._errors.stop_worker()

    def close(self) -> None:
        self.cancel()
        self._process.waitForFinished(3000)
        self._process.disconnect("readyReadStandardError()")
        self._process.disconnect("finished(int,QProcess::ExitStatus)")

    def _show_progress(self, percent: int, message: str) -> None:
        self.progress.value, self.progress.format = percent, f"{message}: %p%"

    def _read_errors(self) -> None:
        *lines, self._unread = (self._unread + self._process.readAllStandardError().data()).split(b"\n")
        for line in lines:
            self._errors.read(line)
        if self._on_done is None:  # cancelled, perhaps before it had said who it is
            self.cancel()

    def _finished(self, exit_code: int, status: int) -> None:
        self._read_errors()
        self.widget.hide()
        output, on_done, self._on_done = self._process.readAllStandardOutput().data(), self._on_done, None
        scratch, self._scratch = self._scratch, None  # `on_done` may start the next job
        with scratch or contextlib.nullcontext():
            if on_done and exit_code == 0 and status == qt.QProcess.NormalExit:
                on_done(output)
            elif on_done:
                show_error(self._errors.failure)
