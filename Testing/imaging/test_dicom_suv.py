"""Every way of storing a scan must give the same, known SUV."""

import warnings
from datetime import datetime, time

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid

from petquant import api
from petquant.phantoms.dicom import write_datasets
from support import dicom
from support.dicom import BQML_PER_SUV, TRUE_SUV, decay, edit, enhanced, mean_decay, series, with_private

LATE = {"SeriesTime": "130000", "AcquisitionTime": "112000"}
AS_SUV = 1 / BQML_PER_SUV
JANMA_MALE_KG = 9270 * 80 / (6680 + 216 * 80 / 1.8**2)


def beds(frame_reference_s, *, corrected, stamped=True, **changes):
    """Two bed positions of 10 minutes, from 11:00 and 11:10."""
    datasets = series(ActualFrameDuration=600_000, **changes)
    for index, start_s in ((0, 0), (3, 600)):
        edit(
            datasets[index : index + 3],
            scale=1 if corrected else mean_decay(start_s, 600),
            AcquisitionTime=f"11{start_s // 60 if stamped else 0:02d}00",
            FrameReferenceTime=1000 * (start_s + frame_reference_s),
        )
    return datasets


def in_syntax(datasets, syntax):
    for dataset in datasets:
        if syntax.is_compressed:
            dataset.compress(syntax)
        else:
            dataset.file_meta.TransferSyntaxUID = syntax
    return datasets


def philips(tag, factor, scale):
    datasets = series(scale=scale / factor, Units="CNTS", Manufacturer="Philips")
    return in_syntax(with_private(datasets, tag, "Philips PET Private Group", "DS", factor), uid.ImplicitVRLittleEndian)


STORED = {
    "plain": series,
    "weight in grams": lambda: series(PatientWeight=80_000),
    "dose in MBq": lambda: series(RadionuclideTotalDose=300),
    "only the injection's time": lambda: series(RadiopharmaceuticalStartDateTime=None),
    "only the injection's date-time": lambda: series(RadiopharmaceuticalStartTime=None),
    "injection date shifted": lambda: series(RadiopharmaceuticalStartDateTime="20190704100000"),
    "shifted date-time alone": lambda: series(
        RadiopharmaceuticalStartDateTime="20190704100000", RadiopharmaceuticalStartTime=None
    ),
    "a date with no time": lambda: series(RadiopharmaceuticalStartDateTime="20250301"),
    "an impossible date-time beside the time": lambda: series(RadiopharmaceuticalStartDateTime="20251340100000"),
    "all dates blanked": lambda: series(SeriesDate="", AcquisitionDate="", StudyDate=""),
    "over midnight": lambda: series(
        SeriesTime="003000",
        AcquisitionTime="003000",
        RadiopharmaceuticalStartTime="233000",
        RadiopharmaceuticalStartDateTime=None,
    ),
    "injected at midnight": lambda: series(
        SeriesTime="010000",
        AcquisitionTime="010000",
        RadiopharmaceuticalStartTime="000000",
        RadiopharmaceuticalStartDateTime=None,
    ),
    "injected three days before": lambda: series(
        scale=2 ** (-73 * 3600 / 282_280) / decay(3600),
        RadionuclideHalfLife=282_280,
        RadiopharmaceuticalStartDateTime="20250226100000",
    ),
    "zone on the injection alone": lambda: series(
        RadiopharmaceuticalStartDateTime="20250301100000+0100", RadiopharmaceuticalStartTime=None
    ),
    "injection in another zone": lambda: series(
        RadiopharmaceuticalStartDateTime="20250301150000+0000",
        TimezoneOffsetFromUTC="-0500",
        RadiopharmaceuticalStartTime=None,
    ),
    "injection in UTC, scanner's zone unknown": lambda: series(RadiopharmaceuticalStartDateTime="20250301090000+0000"),
    "corrected to injection": lambda: series(scale=1 / decay(3600), DecayCorrection="ADMIN"),
    "not decay-corrected": lambda: beds(0, corrected=False, DecayCorrection="NONE"),
    "not decay-corrected, one time for all beds": lambda: beds(
        0, corrected=False, stamped=False, DecayCorrection="NONE", Manufacturer="GE MEDICAL SYSTEMS"
    ),
    "series time rewritten": lambda: beds(298.4, corrected=True, SeriesTime="130000"),
    "series time rewritten, GE": lambda: beds(
        0, corrected=True, SeriesTime="130000", Manufacturer="GE MEDICAL SYSTEMS"
    ),
    "series time rewritten, one time for all beds": lambda: beds(
        0, corrected=True, stamped=False, SeriesTime="130000", Manufacturer="GE MEDICAL SYSTEMS"
    ),
    "Siemens private time": lambda: with_private(series(**LATE), 0x00711022, "SIEMENS MED PT", "DT", "20250301110000"),
    "GE private time as raw bytes, date not anonymised": lambda: in_syntax(
        with_private(series(**LATE), 0x0009100D, "GEMS_PETD_01", "DT", "20110809110000.00"), uid.ImplicitVRLittleEndian
    ),
    "another maker's private tag": lambda: with_private(series(), 0x0009100D, "ACME", "DT", "20250301080000"),
    "SUV, no weight or dose": lambda: series(scale=AS_SUV, Units="GML", PatientWeight=None, RadionuclideTotalDose=None),
    "lean SUV": lambda: series(scale=AS_SUV * (88 - 120 * (80 / 180) ** 2) / 80, Units="GML", SUVType="LBM"),
    "lean SUV, Janmahasatian": lambda: series(scale=AS_SUV * JANMA_MALE_KG / 80, Units="GML", SUVType="LBMJANMA"),
    "Philips concentration factor": lambda: philips(0x70531009, 0.25, 1),
    "Philips SUV factor": lambda: philips(0x70531000, 0.002, AS_SUV),
    "calibrated counts a second": lambda: series(scale=0.06, Units="CPS", CorrectedImage=["ATTN", "DECY", "DCAL"]),
    "files in reverse order": lambda: series()[::-1],
    "deflated": lambda: in_syntax(series(), uid.DeflatedExplicitVRLittleEndian),
    "RLE": lambda: in_syntax(series(), uid.RLELossless),
    "JPEG-LS": lambda: in_syntax(series(), uid.JPEGLSLossless),
    "enhanced": lambda: enhanced(series()[::-1]),
    "enhanced, compressed": lambda: in_syntax(enhanced(series()), uid.RLELossless),
    "enhanced, corrected to injection": lambda: enhanced(series(scale=1 / decay(3600)), "20250301100000"),
    "enhanced, not corrected": lambda: enhanced(series(scale=decay(30)), None),
}


@pytest.mark.parametrize("way", STORED)
def test_stored_ways_give_the_true_suv(tmp_path, way):
    pet = api.read_pet(write_datasets(STORED[way](), tmp_path))
    assert pet.suv() == pytest.approx(TRUE_SUV, rel=2e-4)
    assert pet.grid.matrix == pytest.approx(dicom.GRID.matrix)


@pytest.mark.parametrize("codec", ["JPEG", "JPEG2000"])
def test_lossless_jpeg(tmp_path, codec):
    datasets = series()
    for dataset in datasets:
        sitk.WriteImage(
            sitk.GetImageFromArray(dataset.pixel_array), str(tmp_path / "x.dcm"), True, -1, compressor=codec
        )
        packed = pydicom.dcmread(tmp_path / "x.dcm")
        assert packed.file_meta.TransferSyntaxUID.is_compressed
        dataset["PixelData"], dataset.file_meta.TransferSyntaxUID = (
            packed["PixelData"],
            packed.file_meta.TransferSyntaxUID,
        )
    assert api.read_pet(write_datasets(datasets, tmp_path / "pet")).suv() == pytest.approx(TRUE_SUV, rel=2e-4)


@pytest.mark.parametrize(
    ("kind", "sex", "size_kg"),
    [
        ("suv-lbm", "M", 61.73),
        ("suv-lbm", "F", 50.09),
        ("suv-lbm", "O", 55.91),
        ("suv-lbm-james128", "M", 62.72),
        ("suv-lbm-james120", "M", 64.30),
        ("suv-lbm-james120", "F", 56.37),
        ("suv-ibw", "M", 77.68),
        ("suv-ibw", "F", 70.98),
        ("suv-bsa", "", 19.96),
    ],
)
def test_other_normalisations_of_80_kg_and_180_cm(tmp_path, kind, sex, size_kg):
    pet = api.read_pet(write_datasets(series(PatientSex=sex), tmp_path))
    assert pet.suv(api.Units(kind)) == pytest.approx(TRUE_SUV * size_kg / 80, rel=4e-4)


REFUSED = {
    r"PatientWeight \(0010,1030\)": [{"PatientWeight": None}, {"PatientWeight": 0}, {"PatientWeight": ""}],
    r"RadionuclideTotalDose \(0018,1074\)": [{"RadionuclideTotalDose": None}, {"RadionuclideTotalDose": 0}],
    r"RadionuclideHalfLife \(0018,1075\)": [{"RadionuclideHalfLife": None}],
    "injection time": [
        {"RadiopharmaceuticalStartTime": None, "RadiopharmaceuticalStartDateTime": None},
        {"RadionuclideHalfLife": 282_280, "RadiopharmaceuticalStartDateTime": None},
        {"RadiopharmaceuticalStartTime": "000000", "RadiopharmaceuticalStartDateTime": None},
    ],
    "before the injection": [{"RadiopharmaceuticalStartDateTime": "20250301112000"}],
    "over 10 half-lives": [{"RadiopharmaceuticalStartTime": "130000", "RadiopharmaceuticalStartDateTime": None}],
    "cannot be converted": [
        {"Units": "PROPCNTS"},
        {"Units": "PROPCPS"},
        {"Units": None},
        {"Units": "CNTS"},
        {"Units": ["BQML", "GML"]},
    ],
    "DCAL": [{"Units": "CPS"}],
    "attenuation": [{"CorrectedImage": ["DECY"]}, {"CorrectedImage": None}],
    "DecayCorrection": [{"DecayCorrection": None}],
    "RescaleSlope": [{"RescaleSlope": 0}, {"RescaleSlope": None}],
    "ActualFrameDuration": [{"DecayCorrection": "NONE", "ActualFrameDuration": 0}],
    "FrameReferenceTime": [{"SeriesTime": "130000", "FrameReferenceTime": None}],
    "PatientSize": [{"Units": "CM2ML", "PatientSize": None}],
    "PatientSex": [{"Units": "GML", "SUVType": "IBW", "PatientSex": ""}],
    "mCi": [{"RadionuclideTotalDose": 8.1, "scale": 20}],
    "cannot be right": [{"RadionuclideTotalDose": 3e11}, {"PatientWeight": 800}],
    "size limit": [{"Rows": 30_000, "Columns": 30_000}],
}


@pytest.mark.parametrize(("cause", "changes"), [(cause, c) for cause, cases in REFUSED.items() for c in cases])
def test_refusals_name_the_cause(tmp_path, cause, changes):
    with pytest.raises(api.InputError, match=cause) as refusal:
        api.read_pet(write_datasets(series(**changes), tmp_path))
    assert str(tmp_path) in str(refusal.value)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"RadionuclideTotalDose": 3e9}, "unusual-dose"),
        ({"RadiopharmaceuticalStartDateTime": None, "RadiopharmaceuticalStartTime": "040000"}, "unusual-uptake-time"),
        ({"LossyImageCompression": "01"}, "lossy-compression"),
    ],
)
def test_doubtful_headers_are_findings(tmp_path, changes, code):
    pet = api.read_pet(write_datasets(series(**changes), tmp_path))
    assert [finding.code for finding in pet.header.all_findings()] == [code]


@pytest.mark.parametrize(
    "change", [{"PatientWeight": 40}, {"RadionuclideTotalDose": 1e8}, {"DecayCorrection": "ADMIN"}]
)
def test_slices_that_disagree_are_refused(tmp_path, change):
    datasets = series()
    edit(datasets[3:], **change)
    with pytest.raises(api.InputError, match=next(iter(change))):
        api.read_pet(write_datasets(datasets, tmp_path))


def test_zero_philips_factor_is_refused(tmp_path):
    datasets = with_private(series(Units="CNTS"), 0x70531000, "Philips PET Private Group", "DS", 0)
    with pytest.raises(api.InputError, match="7053,1000"):
        api.read_pet(write_datasets(datasets, tmp_path))


def test_missing_values_can_be_supplied_and_are_recorded(tmp_path):
    write_datasets(series(PatientWeight=0, RadionuclideTotalDose=None), tmp_path)
    pet = api.read_pet(tmp_path, overrides=api.Overrides(weight_kg=80, dose_mbq=300))
    result = api.measure(pet, api.Ellipsoid((0, 0, 106), 12))
    assert pet.suv() == pytest.approx(TRUE_SUV, rel=2e-4)
    assert result.inputs["pet"]["supplied_by_user"] == {"weight_kg": 80, "dose_mbq": 300}
    assert result.inputs["pet"]["injection"] == "2025-03-01T10:00:00"
    assert result.inputs["pet"]["dicom"]["Pixels refer to"] == "SeriesTime (0008,0031)"
    assert "weight_kg 80 (header: none)" in result.findings[0].text


@pytest.mark.parametrize(
    "way", ["plain", "corrected to injection", "not decay-corrected", "lean SUV", "Philips SUV factor"]
)
@pytest.mark.parametrize(
    ("overrides", "ratio"),
    [
        (api.Overrides(weight_kg=100), 1.25),
        (api.Overrides(dose_mbq=200), 1.5),
        (api.Overrides(injection_time=time(9, 30)), 1 / decay(1800)),
        (api.Overrides(injection_time=datetime(2025, 3, 1, 10, 15)), decay(900)),
        (api.Overrides(height_cm=150), 1),
    ],
)
def test_a_correction_changes_the_suv_however_it_is_stored(tmp_path, way, overrides, ratio):
    pet = api.read_pet(write_datasets(STORED[way](), tmp_path), overrides=overrides)
    assert pet.suv() == pytest.approx(TRUE_SUV * ratio, rel=2e-4)


def test_supplying_a_weight_that_the_header_lacks_leaves_a_stored_suv_alone(tmp_path):
    write_datasets(STORED["SUV, no weight or dose"](), tmp_path)
    assert api.read_pet(tmp_path, overrides=api.Overrides(weight_kg=55)).suv() == pytest.approx(TRUE_SUV, rel=2e-4)


@pytest.mark.parametrize("value", [0, -70, float("nan"), float("inf")])
def test_impossible_overrides_are_refused(tmp_path, value):
    with pytest.raises(api.InputError, match="weight"):
        api.read_pet(write_datasets(series(), tmp_path), overrides=api.Overrides(weight_kg=value))


@pytest.mark.parametrize("pack", [list, enhanced])
def test_dynamic_series_gives_frames_with_their_times(tmp_path, pack):
    datasets = dicom.dynamic()[::-1]
    write_datasets(datasets if pack is list else enhanced(datasets, "20250301100000"), tmp_path)
    frames = api.read_pet_frames(tmp_path)
    assert [(pet.header.frame.start_s, pet.header.frame.duration_s) for pet in frames] == [
        (0, 60),
        (60, 120),
        (180, 600),
    ]
    for number, pet in enumerate(frames, 1):
        assert pet.suv() == pytest.approx(number * TRUE_SUV, rel=2e-4)
    assert np.array_equal(api.read_pet(tmp_path, frame=2).array, frames[1].array)
    with pytest.raises(api.InputError, match="frame from 1 to 3"):
        api.read_pet(tmp_path)


def test_a_dynamic_series_may_start_before_the_injection(tmp_path):
    write_datasets(edit(dicom.dynamic(), RadiopharmaceuticalStartDateTime="20250301100030"), tmp_path)
    assert api.read_pet(tmp_path, frame=1).suv() == pytest.approx(TRUE_SUV * decay(30), rel=2e-4)


def test_a_weight_that_is_not_a_number_can_be_supplied(tmp_path):
    write_datasets(series(PatientWeight=80.5), tmp_path)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"80.5", b"80,5"))
    with warnings.catch_warnings(action="ignore"):
        with pytest.raises(api.InputError, match="PatientWeight"):
            api.read_pet(tmp_path)
        assert api.read_pet(tmp_path, overrides=api.Overrides(weight_kg=80)).suv() == pytest.approx(TRUE_SUV, rel=2e-4)
