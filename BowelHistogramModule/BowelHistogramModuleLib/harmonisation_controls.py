"""The panel's harmonisation: the profile in use, and making one from phantom scans."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import qt

from BowelHistogramModuleLib import visits
from petquant.api import bowel
from petquant.errors import InputError
from petquant.imaging.dicom.series import is_dicom
from petquant.imaging.pet_record import sidecar_path
from petquant.imaging.scanner import post_filter_of
from petquant.ui.cohort_tool import CohortTool
from petquant.ui.dialogs import ask_for_file, ask_for_folder, ask_where_to_save
from petquant.ui.feedback import fill_combo, reporting_errors, wait_for
from petquant.ui.pet_inputs import typed_number

if TYPE_CHECKING:
    from BowelHistogramModuleLib.widget import BowelPanel

_COLUMNS = {"--ratio": "Ratio", "--post-filter": "Filter", "--name": "Name", "--units": "Units"}
_HINTS = {
    "--ratio": "The spheres' concentration over the background's",
    "--post-filter": "If the header does not say: 5, or 6.4+standard",
    "--name": "If the header does not name the scanner",
    "--units": "For an image file: suv or bqml",
}
_parse = lru_cache(maxsize=1)(bowel.Profile.from_json)


class HarmonisationControls:
    def __init__(self, panel: "BowelPanel") -> None:
        self._panel, self._ui = panel, panel.ui
        self._phantoms: list[Path] = []
        self._saved_to = Path()
        self.tool = CohortTool(
            ["bowel", "harmonise"],
            "Choose the filters...",
            columns=None,
            more_arguments=self._arguments,
            on_result=lambda _: self.open_profile(self._saved_to),
        )
        ui, table = self._ui, self._ui.phantomTable
        panel.place("harmonise", self.tool)
        table.columnCount = len(_COLUMNS)
        table.setHorizontalHeaderLabels(list(_COLUMNS.values()))
        table.horizontalHeader().setSectionResizeMode(qt.QHeaderView.Stretch)
        table.setFixedHeight(110)
        for column, hint in enumerate(_HINTS.values()):
            table.horizontalHeaderItem(column).setToolTip(hint)
        table.connect("cellChanged(int,int)", self.tool.clear)
        ui.phantomFolderButton.connect("clicked()", self._add_folder)
        ui.phantomFileButton.connect("clicked()", self._add_file)
        ui.phantomClearButton.connect("clicked()", self._clear)
        ui.openProfileButton.connect("clicked()", self._choose_profile)
        ui.noProfileButton.connect("clicked()", lambda: setattr(panel.parameters, "profile", ""))
        ui.scannerCombo.connect("activated(int)", self._note_scanner)
        ui.filterEdit.connect("editingFinished()", self._note_filter)

    @property
    def profile(self) -> bowel.Profile | None:
        """The scene keeps the profile whole, so moving its file changes nothing."""
        return _parse(self._panel.parameters.profile) if self._panel.parameters.profile else None

    def open_profile(self, path: Path) -> None:
        with reporting_errors():
            self._panel.need_parameters().profile = bowel.load_profile(path).to_json()

    def update(self) -> None:
        ui, pet = self._ui, self._panel.pet
        try:
            profile = self.profile
        except InputError:  # the result says why
            profile = None
        ui.profileLabel.text = f"Profile of {profile.created[:10]}" if profile else "Not harmonised"
        wait_for(ui.noProfileButton, "" if self._panel.parameters.profile else "No profile is in use.")
        ui.scannerFrame.visible = bool(profile and pet)
        if profile and pet:
            notes, header = visits.notes_of(pet), visits.header_of(pet)
            scanners = [(entry.name, entry.name) for entry in profile.entries]
            fill_combo(ui.scannerCombo, [("Scanner from the header", ""), *scanners], notes.scanner)
            ui.filterEdit.placeholderText = str((header and post_filter_of(header)) or "Its post-filter")
            if not ui.filterEdit.modified:
                ui.filterEdit.text = notes.post_filter

    def _note_scanner(self, index: int) -> None:
        visits.change(self._panel.pet, scanner=self._ui.scannerCombo.itemData(index))

    def _note_filter(self) -> None:
        if self._ui.filterEdit.modified and self._panel.pet:
            self._ui.filterEdit.modified = False
            visits.change(self._panel.pet, post_filter=self._ui.filterEdit.text.strip())

    def _choose_profile(self) -> None:
        if path := ask_for_file("Use a profile", "Profiles (*.json)"):
            self.open_profile(path)

    def _add_folder(self) -> None:
        self._add(ask_for_folder("The DICOM folder of a phantom scan"))

    def _add_file(self) -> None:
        self._add(ask_for_file("A phantom scan"))

    def _add(self, path: Path | None) -> None:
        if path:
            self._phantoms.append(path.resolve())
            self._ui.phantomTable.rowCount = len(self._phantoms)
            self._ui.phantomTable.setVerticalHeaderLabels([phantom.name[:14] for phantom in self._phantoms])
            self.tool.clear()

    def _clear(self) -> None:
        self._phantoms, self._ui.phantomTable.rowCount = [], 0
        self.tool.clear()

    def _arguments(self) -> list[object] | None:
        def cells(option: str) -> list[str]:
            items = [
                self._ui.phantomTable.item(row, list(_COLUMNS).index(option)) for row in range(len(self._phantoms))
            ]
            return [item.text().strip() if item else "" for item in items]

        if len(self._phantoms) < 2:
            raise InputError("Add a NEMA phantom scan from each of at least two scanners.")
        if not all(cells("--ratio")):
            raise InputError("Enter each phantom's ratio of sphere to background concentration, such as 9.8.")
        ratios = [f"--ratio={typed_number('Ratio', text)}" for text in cells("--ratio")]
        for phantom, units in zip(self._phantoms, cells("--units"), strict=True):
            if not (units or is_dicom(phantom) or sidecar_path(phantom).is_file()):
                raise InputError(f"Enter the units of {phantom.name}: suv or bqml.")
        if not (saved_to := ask_where_to_save("Save the profile", "profile.json")):
            return None
        self._saved_to = saved_to
        given = [f"{option}={text or '-'}" for option in list(_COLUMNS)[1:] for text in cells(option)]
        return [*self._phantoms, *ratios, *given, "--save", saved_to, "--overwrite"]
