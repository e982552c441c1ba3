"""A Segment button with a choice of model. The network runs in the worker process, never in Slicer's own."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
import slicer

from petquant.scene.cts import ct_from_node
from petquant.scene.geometry import Node
from petquant.scene.segmenting import SegmentCommand
from petquant.segmentation import store
from petquant.segmentation.anatomy import organ_named
from petquant.segmentation.choice import missing_models, offered_models
from petquant.segmentation.download import how_to_import
from petquant.segmentation.organs import Segmented
from petquant.segmentation.published import Published
from petquant.ui.dialogs import ask_for_file, ask_for_folder
from petquant.ui.feedback import confirm, fill_combo, reporting_errors, wait_for
from petquant.ui.packages import ensure_torch
from petquant.ui.worker import JobBar


class SegmentRow:
    """`start` is called on a click, and should call `run`."""

    def __init__(self, organ: str, start: Callable[[], None]) -> None:
        self._key, self._organ, self._start = organ, organ_named(organ), start
        self.button, self.models, self.job = qt.QPushButton(f"Segment the {organ}"), qt.QComboBox(), JobBar()
        self.models.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self.manage = qt.QPushButton("Models")
        self._menu = qt.QMenu(self.manage)
        self.manage.setMenu(self._menu)
        self._menu.addAction("Import a zip...").connect("triggered()", self._import_zip)
        self._menu.addAction("Import a folder...").connect("triggered()", self._import_folder)
        self._removal = self._menu.addMenu("Remove")
        self._removal.connect("triggered(QAction*)", self._remove)
        self._menu.connect("aboutToShow()", self.list_models)
        self.widget = qt.QWidget()
        layout = qt.QGridLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        for column, part in enumerate((self.button, self.models, self.manage)):
            layout.addWidget(part, 0, column)
        layout.setColumnStretch(1, 1)
        layout.addWidget(self.job.widget, 1, 0, 1, 3)
        self.button.connect("clicked()", self._clicked)
        self.list_models()

    def update(self, waiting_for: str = "") -> None:
        wait_for(self.button, waiting_for, "Runs on this computer. A segment that you painted is kept.")

    def list_models(self, *_: Any) -> None:
        defaults = [default.name for default in self._organ.defaults]
        others = [(name, name) for name in offered_models(self._key) if [name] != defaults]
        fill_combo(self.models, [("TotalSegmentator", ""), *others], self.models.currentData)
        self._removal.clear()
        for name in store.installed_names():
            self._removal.addAction(name)
        self._removal.enabled = not self._removal.isEmpty()

    def run(self, ct: Node, on_done: Callable[[Segmented], None]) -> None:
        """`on_done` gets masks in the CT's own coordinates. It is not called after a failure or Cancel."""
        ct_from_node(ct)  # refuse what is no CT before asking anything
        model = self.models.currentData
        missing = missing_models(self._organ, model or None)
        if (missing and not _agrees_to_download(missing)) or not ensure_torch():
            return
        with slicer.util.WaitCursor():
            command = SegmentCommand(ct, self._key, self.job.folder, model, download=bool(missing))

        def done(output: bytes) -> None:
            self.list_models()
            with reporting_errors():
                on_done(command.read(output))

        self.job.start(command.arguments, done)

    def import_from(self, path: Path) -> None:
        if not self.job.running and ensure_torch():
            self.job.start(["models", "import", path.resolve()], self._imported)

    def close(self) -> None:
        self.job.close()

    def _clicked(self) -> None:
        if not self.job.running:
            with reporting_errors(wait_cursor=False):
                self._start()

    def _import_zip(self) -> None:
        if path := ask_for_file("Import a model", "Archives (*.zip)"):
            self.import_from(path)

    def _import_folder(self) -> None:
        title = "Import TotalSegmentator's folder, or an nnU-Net or PETQuant model's"
        if path := ask_for_folder(title):
            self.import_from(path)

    def _imported(self, _output: bytes) -> None:
        self.list_models()
        slicer.util.showStatusMessage("The model is imported.", 8000)

    def _remove(self, action: Any) -> None:
        name = action.text.replace("&", "")
        if confirm(f"Delete the model {name} from this computer?", "Delete"):
            with reporting_errors():
                store.remove(name)
            self.list_models()


def _agrees_to_download(missing: list[Published]) -> bool:
    question = (
        f"Download TotalSegmentator's weights ({sum(model.megabytes for model in missing)} MB, Apache-2.0) from "
        "github.com? They are kept for next time. No image leaves this computer."
    )
    return confirm(question, "Download", "\n\n".join(["Without a network:", *map(how_to_import, missing)]))
