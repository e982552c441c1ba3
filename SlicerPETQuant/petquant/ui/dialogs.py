"""Choosing files and folders. Every dialog opens where the last one ended."""

from pathlib import Path
from typing import Any

import qt
import slicer

from petquant.tables.read import WORKBOOK_SUFFIXES
from petquant.ui.packages import ensure_packages

_LAST_FOLDER = "PETQuant/LastFolder"


def ask_for_file(title: str, kinds: str = "") -> Path | None:
    dialog = _dialog(title, ";;".join(filter(None, [kinds, "All files (*)"])))
    dialog.fileMode = qt.QFileDialog.ExistingFile
    return _answer(dialog)


def ask_for_folder(title: str) -> Path | None:
    dialog = _dialog(title, "")
    dialog.fileMode = qt.QFileDialog.Directory
    dialog.setOption(qt.QFileDialog.ShowDirsOnly)
    return _answer(dialog)


def ask_for_mask(title: str) -> Path | None:
    return ask_for_file(title, "Masks (*.nrrd *.nii *.nii.gz *.mha *.dcm)")


def ask_for_table(title: str) -> Path | None:
    path = ask_for_file(title, "Tables (*.csv *.tsv *.txt *.xlsx)")
    return path if path and can_read(path) else None


def can_read(table: Path) -> bool:
    return table.suffix.lower() not in WORKBOOK_SUFFIXES or ensure_packages("openpyxl")


def ask_where_to_save(title: str, name: str, adding: bool = False) -> Path | None:
    """The dialog adds the suffix itself, so that its question about overwriting is about the real name."""
    dialog = _dialog(title, f"*{Path(name).suffix}")
    dialog.acceptMode, dialog.defaultSuffix = qt.QFileDialog.AcceptSave, Path(name).suffix[1:]
    dialog.setOption(qt.QFileDialog.DontConfirmOverwrite, adding)
    dialog.selectFile(name)
    return _answer(dialog)


def _dialog(title: str, kinds: str) -> Any:
    folder = slicer.app.userSettings().value(_LAST_FOLDER) or slicer.app.defaultScenePath
    return qt.QFileDialog(slicer.util.mainWindow(), title, folder, kinds)


def _answer(dialog: Any) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec_() else None
    dialog.deleteLater()
    if path:
        slicer.app.userSettings().setValue(_LAST_FOLDER, str(path.parent))
    return path
