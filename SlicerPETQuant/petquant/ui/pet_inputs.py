"""A PET's units and SUV inputs, with fields to supply or correct them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ctk
import qt

from petquant.dates import parse_injection_time
from petquant.errors import InputError
from petquant.imaging.decay import HALF_LIVES_S
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.suv_inputs import Overrides, SuvInputs
from petquant.imaging.units import PET_UNITS
from petquant.scene import pets
from petquant.scene.geometry import Node
from petquant.ui.feedback import text_label

_FIELDS = {
    "weight_kg": "Weight, kg",
    "height_cm": "Height, cm",
    "sex": "Sex (M, F or O)",
    "dose_mbq": "Injected dose, MBq",
    "injection_time": "Injection time",
    "uptake_min": "Uptake time, min",
    "half_life_s": "Half-life, s (or F-18, ...)",
}


class PetInputs:
    """A field shows the header's value in grey; what the user types takes its place."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._volume: Node | None = None
        self._shown: PetHeader | None = None
        self._typing_error: InputError | None = None
        self.problem: InputError | None = None  # what keeps the volume from giving an SUV

        self.units, self.summary, self.group = qt.QComboBox(), text_label(), ctk.ctkCollapsibleGroupBox()
        self.units.addItem("State this volume's units...")
        for units in PET_UNITS:
            self.units.addItem(units.label)
        self.units.connect("activated(int)", self._state_units)
        self.group.title, self.group.collapsed = "SUV inputs", True
        self._form = qt.QFormLayout(self.group)
        self.fields = {name: qt.QLineEdit() for name in _FIELDS}
        for name, field in self.fields.items():
            self._form.addRow(f"{_FIELDS[name]}:", field)
            field.connect("editingFinished()", self._apply)
        self.widget = qt.QWidget()
        layout = qt.QVBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (self.units, self.summary, self.group):
            layout.addWidget(part)

    def show(self, volume: Node | None) -> None:
        if volume is not self._volume:
            self._volume, self._shown, self._typing_error = volume, None, None
        header, self.problem = None, None
        try:
            if volume:
                pet = pets.pet_from_node(volume)
                header = pet.header
                if self._typing_error:
                    raise self._typing_error
                pet.suv_factor()
        except InputError as error:
            self.problem, self.group.collapsed = error, False
        self._show_header(header)

    def _show_header(self, header: PetHeader | None) -> None:
        stated = header.units if header and header.units_stated_by_user else None
        self.units.visible = isinstance(self.problem, pets.UnknownUnits) or bool(stated)
        self.units.currentIndex = PET_UNITS.index(stated) + 1 if stated else 0
        self.summary.visible = self.group.visible = header is not None
        if header is None or header == self._shown:
            return
        self._shown, self._typing_error, self.summary.text = header, None, _summary(header)
        recorded = _texts(replace(header, supplied=SuvInputs()))
        used, supplied = _texts(header), set(header.supplied.known())
        # One of the two is offered: the clock time where the scan has one.
        offered, hidden = ("injection_time", "uptake_min")[:: 1 if header.scan_start else -1]
        if "uptake_min" in supplied:
            supplied = supplied - {hidden} | {offered}
        for name, field in self.fields.items():
            field.placeholderText = recorded.get(name, "missing")
            field.text = used[name] if name in supplied else ""
            field.visible = self._form.labelForField(field).visible = name != hidden

    def _state_units(self, index: int) -> None:
        if index and self._volume:
            pets.state_units(self._volume, PET_UNITS[index - 1])

    def _apply(self) -> None:
        if self._volume is None or not any(field.modified for field in self.fields.values()):
            return
        typed = {name: field.text.strip() for name, field in self.fields.items()}
        for field in self.fields.values():
            field.modified = False
        try:
            pets.set_overrides(
                self._volume, Overrides(**{name: _parse(name, text) for name, text in typed.items() if text})
            )
            self._typing_error = None
        except InputError as error:
            self._typing_error = error
        self._on_change()


def _parse(name: str, text: str) -> Any:
    if name == "sex":
        return text.upper()
    if name == "injection_time":
        return parse_injection_time(text)
    if name == "half_life_s" and text.capitalize() in HALF_LIVES_S:
        return HALF_LIVES_S[text.capitalize()]
    return typed_number(_FIELDS[name], text)


def typed_number(label: str, text: str) -> float:
    whole, comma, decimals = text.partition(",")
    if comma and len(decimals) == 3:
        raise InputError(f"{label}: {text} is ambiguous. Write {whole}{decimals} or {whole}.{decimals}.")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise InputError(f"{label}: {text!r} is not a number.") from None


def _texts(header: PetHeader) -> dict[str, str]:
    texts = {name: value if isinstance(value, str) else f"{value:.7g}" for name, value in header.inputs.known().items()}
    return texts | ({"injection_time": f"{header.injection:%Y-%m-%d %H:%M:%S}"} if header.injection else {})


def _summary(header: PetHeader) -> str:
    inputs = header.inputs
    values = ((inputs.weight_kg, "kg"), (inputs.dose_mbq, "MBq"), (inputs.uptake_min, "min uptake"))
    parts = [f"{value:.4g} {unit}" for value, unit in values if value is not None]
    if header.frame:
        parts.append(f"frame {header.frame.number}")
    return ", ".join([f"From {header.units.label}", *parts])
