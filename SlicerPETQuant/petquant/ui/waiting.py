"""Work of some seconds on data that lives in Slicer's own process, while the window goes on drawing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import qt
import slicer

from petquant.progress import listening

T = TypeVar("T")
_UNNOTICED_S = 0.4


class Cancelled(Exception):
    pass


def while_waiting(title: str, work: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """`work` runs in a thread, so it must leave the scene and Qt alone. If it reports progress, it can be cancelled."""
    steps: list[tuple[int, str]] = []
    cancelled = False

    def listen(percent: int, message: str) -> None:
        if cancelled:
            raise Cancelled
        steps.append((percent, message))

    def run() -> T:
        with listening(listen):
            return work(*arguments, **options)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run)
        if not wait([future], _UNNOTICED_S).done:
            dialog = qt.QProgressDialog(title, "Cancel", 0, 0, slicer.util.mainWindow())
            dialog.windowTitle, dialog.windowModality = "PETQuant", qt.Qt.ApplicationModal
            while not wait([future], 0.02).done:  # the thread gets time only while this one waits in Python
                cancelled = cancelled or dialog.wasCanceled
                dialog.findChild("QPushButton").enabled = bool(steps) and not cancelled
                if steps:
                    dialog.labelText = "Cancelling" if cancelled else f"{steps[-1][1]}: {steps[-1][0]}%"
                dialog.show()  # also after Cancel has hidden it, so that the scene stays as it is until the work ends
                slicer.app.processEvents()
            dialog.hide()
            dialog.deleteLater()
    return future.result()
