"""What the rescaled values of a PET series are."""

from collections.abc import Sequence

from petquant.errors import InputError
from petquant.imaging.dicom.pet_timing import private_value_applies
from petquant.imaging.dicom.series import is_attenuation_corrected
from petquant.imaging.dicom.slices import Slice, describe
from petquant.imaging.units import Units, units_from_ucum

_SUV_TYPES = {
    "": Units.SUV_BW,
    "BW": Units.SUV_BW,
    "LBM": Units.SUV_LBM_JAMES120,
    "LBMJAMES128": Units.SUV_LBM_JAMES128,
    "LBMJANMA": Units.SUV_LBM_JANMA,
    "IBW": Units.SUV_IBW,
}
_PHILIPS_FACTORS = {0x70531009: Units.BQML, 0x70531000: Units.SUV_BW}


def stored_units(slices: Sequence[Slice], voxel_ml: float) -> tuple[Units, list[float]]:
    """The units, and the factor for each slice that brings its rescaled values to them."""
    first, ones = slices[0], [1.0] * len(slices)
    if not is_attenuation_corrected(first):
        raise InputError(f"The image has no attenuation correction, by {describe('CorrectedImage')}, so it has no SUV.")
    for plane in slices:
        if not (plane.number("RescaleSlope") or plane.number("RealWorldValueSlope")):
            raise InputError(f"{plane.path}: {describe('RescaleSlope')} is missing or zero.")
    for key in ("Units", "DecayCorrection"):
        if len({plane.text(key) for plane in slices}) > 1:
            raise InputError(f"The slices differ in {describe(key)}.")
    code = first.item("MeasurementUnitsCodeSequence").text("CodeValue")
    name = first.text("Units") or code or first.text("RescaleType")
    if name == "BQML":
        return Units.BQML, ones
    if name == "GML":
        if first.text("SUVType") not in _SUV_TYPES:
            raise InputError(f"{describe('SUVType')} is {first.text('SUVType')}, which does not go with units GML.")
        return _SUV_TYPES[first.text("SUVType")], ones
    if name == "CM2ML":
        return Units.SUV_BSA, ones
    if name == "CNTS":
        return _philips_counts(slices)
    if name == "CPS":
        if "DCAL" not in first.words("CorrectedImage"):
            raise InputError(f"The units are CPS, and {describe('CorrectedImage')} shows no dose calibration (DCAL).")
        return Units.BQML, [1 / voxel_ml] * len(slices)
    if units := units_from_ucum(name):
        return units, [_mapping_over_rescale(plane) for plane in slices]
    raise InputError(f"{describe('Units')} is {name or 'missing'}, which cannot be converted to SUV.")


def _mapping_over_rescale(plane: Slice) -> float:
    """Enhanced PET states its units for the real-world value mapping, whose slope may differ from the rescale."""
    mapping, rescale = plane.number("RealWorldValueSlope"), plane.number("RescaleSlope")
    if not (mapping and rescale):
        return 1.0
    if plane.number("RescaleIntercept") or plane.number("RealWorldValueIntercept"):
        raise InputError(f"{plane.path}: the rescale intercept of a PET image must be zero.")
    return mapping / rescale


def _philips_counts(slices: Sequence[Slice]) -> tuple[Units, list[float]]:
    for tag, units in _PHILIPS_FACTORS.items():
        if private_value_applies(slices[0], tag, "PHILIPS", "Philips PET Private Group"):
            factors = [plane.number(tag) or 0.0 for plane in slices]
            if min(factors) > 0:
                return units, factors
    raise InputError(
        "The units are CNTS, and the Philips scale factors (7053,1009) and (7053,1000) are absent or zero, "
        "so the counts cannot be converted to SUV."
    )
