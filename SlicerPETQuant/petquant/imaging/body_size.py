"""The body sizes that SUVs are normalised to (DICOM PS3.3, C.8.9.1.1)."""

from petquant.errors import InputError
from petquant.imaging.units import Units


def surface_cm2(weight_kg: float, height_cm: float) -> float:
    """Du Bois."""
    return float(71.84 * weight_kg**0.425 * height_cm**0.725)


def reference_mass_g(kind: Units, weight_kg: float, height_cm: float, sex: str) -> float:
    """Lean or ideal mass. Sex O takes the mean of the male and female values."""
    squared_ratio = (weight_kg / height_cm) ** 2
    bmi = weight_kg / (height_cm / 100) ** 2
    female_james = 1.07 * weight_kg - 148 * squared_ratio
    male, female = {
        Units.SUV_LBM_JAMES120: (1.10 * weight_kg - 120 * squared_ratio, female_james),
        Units.SUV_LBM_JAMES128: (1.10 * weight_kg - 128 * squared_ratio, female_james),
        Units.SUV_LBM_JANMA: (9270 * weight_kg / (6680 + 216 * bmi), 9270 * weight_kg / (8780 + 244 * bmi)),
        Units.SUV_IBW: (48.0 + 1.06 * (height_cm - 152), 45.5 + 0.91 * (height_cm - 152)),
    }[kind]
    mass_kg = {"M": male, "F": female, "O": (male + female) / 2}[sex]
    if mass_kg <= 0:
        raise InputError(f"{kind.label} is not defined for {weight_kg:g} kg and {height_cm:g} cm.")
    return 1000 * mass_kg
