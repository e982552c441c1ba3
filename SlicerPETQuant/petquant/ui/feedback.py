"""Small ways in which panels talk to the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import qt
import slicer

from petquant.errors import InputError


def text_label(text: str = "") -> Any:
    """A wrapping label that never reads a user's text as HTML."""
    label = qt.QLabel(text)
    label.textFormat, label.wordWrap = qt.Qt.PlainText, True
    label.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Preferred)
    policy = label.sizePolicy
    policy.setHeightForWidth(True)
    label.sizePolicy = policy
    return label


def wait_for(button: Any, reason: str, purpose: str = "") -> None:
    """Disable the button and say why, or enable it if there is no reason."""
    button.enabled = not reason
    button.toolTip = f"<p>{escape(reason or purpose)}</p>" if reason or purpose else ""


def show_error(message: object) -> None:
    """Not through errorDisplay, which would log it: a message can hold a path, and a path a patient's name."""
    box = qt.QMessageBox(qt.QMessageBox.Warning, "PETQuant", str(message), qt.QMessageBox.Ok, slicer.util.mainWindow())
    box.textFormat = qt.Qt.PlainText
    box.setAttribute(qt.Qt.WA_DeleteOnClose)
    box.open()


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Run a button's action under a wait cursor, and show bad input as a message."""
    try:
        with slicer.util.WaitCursor():
            yield
    except (InputError, OSError) as error:
        show_error(error)
