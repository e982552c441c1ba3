"""What a volume's values mean."""

from enum import StrEnum

from petquant.errors import InputError


class Units(StrEnum):
    SUV_BW = "suv"
    SUV_LBM_JANMA = "suv-lbm"
    SUV_LBM_JAMES128 = "suv-lbm-james128"
    SUV_LBM_JAMES120 = "suv-lbm-james120"
    SUV_IBW = "suv-ibw"
    SUV_BSA = "suv-bsa"
    BQML = "bqml"
    BQML_AT_INJECTION = "bqml-at-injection"
    HU = "hu"
    ARBITRARY = "arbitrary"

    @property
    def label(self) -> str:
        return _LABELS[self]

    @property
    def symbol(self) -> str:
        """The physical unit of an SUV."""
        return "cm²/mL" if self is Units.SUV_BSA else "g/mL"


_LABELS = {
    Units.SUV_BW: "SUV body weight",
    Units.SUV_LBM_JANMA: "SUV lean mass (Janmahasatian)",
    Units.SUV_LBM_JAMES128: "SUV lean mass (James, 128)",
    Units.SUV_LBM_JAMES120: "SUV lean mass (James, 120)",
    Units.SUV_IBW: "SUV ideal weight",
    Units.SUV_BSA: "SUV surface area",
    Units.BQML: "Bq/mL at scan start",
    Units.BQML_AT_INJECTION: "Bq/mL at injection",
    Units.HU: "Hounsfield units",
    Units.ARBITRARY: "Arbitrary units",
}

SUV_KINDS = tuple(units for units in Units if units.startswith("suv"))
PET_UNITS = (*SUV_KINDS, Units.BQML, Units.BQML_AT_INJECTION)


def suv_kind(name: str) -> Units:
    if name not in SUV_KINDS:
        raise InputError(f"The kind of SUV must be one of {', '.join(SUV_KINDS)}, not {name!r}.")
    return Units(name)


def pet_units(name: str) -> Units:
    if name not in PET_UNITS:
        raise InputError(f"The units must be one of {', '.join(PET_UNITS)}, not {name!r}.")
    return Units(name)


UCUM_CODES = {
    Units.BQML: "Bq/ml",
    Units.SUV_BW: "g/ml{SUVbw}",
    Units.SUV_LBM_JAMES120: "g/ml{SUVlbm}",
    Units.SUV_LBM_JAMES128: "g/ml{SUVlbm(James128)}",
    Units.SUV_LBM_JANMA: "g/ml{SUVlbm(Janma)}",
    Units.SUV_IBW: "g/ml{SUVibw}",
    Units.SUV_BSA: "cm2/ml{SUVbsa}",
}


def units_from_ucum(code: str) -> Units | None:
    def parts(text: str) -> set[str]:  # the annotation in braces is written before or after the unit
        return set(text.lower().replace("}", "{").split("{")) - {""}

    return next((units for units, known in UCUM_CODES.items() if parts(known) == parts(code)), None)
