"""Small ways in which panels talk to the user."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from html import escape
from typing import Any, TypeVar

import qt
import slicer

from petquant.errors import InputError, Question, explain
from petquant.ui.waiting import Cancelled

T = TypeVar("T")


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


def fill_combo(combo: Any, items: Sequence[tuple[str, str]], chosen: str | None) -> None:
    """Each item is a text and its data. A list that has not changed is left alone, as it may be open."""
    if list(items) != [(combo.itemText(index), combo.itemData(index)) for index in range(combo.count)]:
        combo.clear()
        for text, data in items:
            combo.addItem(text, data)
    combo.currentIndex = max(combo.findData(chosen or ""), 0)


def show_error(message: object) -> None:
    """Not through errorDisplay, which would log it: a message can hold a path, and a path a patient's name."""
    box = qt.QMessageBox(qt.QMessageBox.Warning, "PETQuant", str(message), qt.QMessageBox.Ok, slicer.util.mainWindow())
    box.textFormat = qt.Qt.PlainText
    box.setAttribute(qt.Qt.WA_DeleteOnClose)
    box.open()


def confirm(question: str, action: str, details: str = "") -> bool:
    box = qt.QMessageBox(qt.QMessageBox.Question, "PETQuant", question, qt.QMessageBox.Cancel, slicer.util.mainWindow())
    box.textFormat, box.detailedText = qt.Qt.PlainText, details
    agree = box.addButton(action, qt.QMessageBox.AcceptRole)
    box.exec_()
    agreed = box.clickedButton() == agree
    box.deleteLater()
    return bool(agreed)


def answering_questions(read: Callable[..., T]) -> T | None:
    """Call `read`, ask the user whatever it leaves open, and call it again with the answers. None if they cancel."""
    answers: dict[str, str] = {}
    while True:
        try:
            return read(**answers)
        except Question as asked:
            dialog = qt.QInputDialog(slicer.util.mainWindow())
            dialog.setWindowTitle("PETQuant")
            dialog.setLabelText(f"<p>{escape(asked.question)}</p>")
            dialog.setComboBoxItems(asked.choices)
            accepted = dialog.exec_()
            answers[asked.option] = dialog.textValue()
            dialog.deleteLater()
            if not accepted:
                return None


@contextmanager
def reporting_errors(wait_cursor: bool = True) -> Iterator[None]:
    """Run a button's action, and show bad input as a message."""
    try:
        with slicer.util.WaitCursor(wait_cursor), suppress(Cancelled):
            yield
    except (InputError, OSError, MemoryError) as error:
        show_error(explain(error))
