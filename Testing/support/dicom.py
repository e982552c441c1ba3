"""A small PET series whose true SUV is known, written as scanners write them.

The concentrations come from the definition of SUV, worked here and not by the library.
"""

import copy
from datetime import datetime

import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import EnhancedPETImageStorage, generate_uid

from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.suv_inputs import SuvInputs
from petquant.imaging.units import Units
from petquant.phantoms.dicom import pet_datasets
from support.images import axial_grid

HALF_LIFE_S = 6586.2
WEIGHT_KG, HEIGHT_CM, DOSE_MBQ = 80, 180, 300
TRUE_SUV = np.random.default_rng(1).uniform(1, 4, (6, 16, 20)) * np.arange(1, 7)[:, None, None]
GRID = axial_grid(TRUE_SUV.shape, (3, 4, 5), (-50, -30, 100))


def decay(seconds):
    return 2 ** (-seconds / HALF_LIFE_S)


def mean_decay(start_s, duration_s):
    """Averaged over a frame, by numerical integration."""
    return decay(start_s + duration_s * (np.arange(2000) + 0.5) / 2000).mean()


BQML_PER_SUV = DOSE_MBQ * 1e6 * decay(3600) / (WEIGHT_KG * 1000)


def series(**changes):
    """Injected at 10:00 and scanned at 11:00 on 1 March 2025."""
    inputs = SuvInputs(WEIGHT_KG, HEIGHT_CM, "M", DOSE_MBQ, HALF_LIFE_S, 60)
    header = PetHeader(Units.BQML, inputs, scan_start=datetime(2025, 3, 1, 11))
    return edit(pet_datasets(Pet(TRUE_SUV * BQML_PER_SUV, GRID, header)), **changes)


def edit(datasets, scale=1, **changes):
    """None deletes an attribute, and `scale` multiplies the pixels."""
    for dataset in datasets:
        dataset.RescaleSlope = f"{dataset.RescaleSlope * scale:.9g}"
        for keyword, value in changes.items():
            in_tracer = keyword.startswith(("Radiopharmaceutical", "Radionuclide"))
            target = dataset.RadiopharmaceuticalInformationSequence[0] if in_tracer else dataset
            if value is None:
                target.pop(keyword, None)
            else:
                setattr(target, keyword, value)
    return datasets


def with_private(datasets, tag, creator, vr, value):
    for dataset in datasets:
        dataset.private_block(tag >> 16, creator, create=True).add_new(tag & 0xFF, vr, value)
    return datasets


def dynamic(schedule=((0, 60), (60, 120), (180, 600))):
    """Starts with the injection. Frame n has n times the true SUV."""
    datasets = []
    for number, (start_s, duration_s) in enumerate(schedule, 1):
        datasets += series(
            scale=number / decay(3600),
            SeriesType=["DYNAMIC", "IMAGE"],
            SeriesInstanceUID="1.2.3.4",
            SeriesTime="100000",
            AcquisitionTime=f"10{start_s // 60:02d}{start_s % 60:02d}",
            ActualFrameDuration=1000 * duration_s,
            FrameReferenceTime=1000 * start_s + 500 * duration_s,
        )
    return datasets


def item(**attributes):
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return [dataset]


def enhanced(datasets, corrected_to="20250301110000"):
    """The same slices as one Enhanced PET file. With `corrected_to` None they are not decay-corrected."""
    file = copy.deepcopy(datasets[0])
    file.SOPClassUID, file.SOPInstanceUID = EnhancedPETImageStorage, generate_uid()
    file.SharedFunctionalGroupsSequence = item(
        PixelMeasuresSequence=item(PixelSpacing=file.PixelSpacing, SliceThickness=file.SliceThickness),
        PlaneOrientationSequence=item(ImageOrientationPatient=file.ImageOrientationPatient),
    )
    file.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=plane.ImagePositionPatient),
            PixelValueTransformationSequence=item(
                RescaleSlope=plane.RescaleSlope, RescaleIntercept=0, RescaleType="US"
            ),
            RealWorldValueMappingSequence=item(
                RealWorldValueSlope=float(plane.RescaleSlope),
                RealWorldValueIntercept=0.0,
                MeasurementUnitsCodeSequence=item(CodeValue="Bq/ml", CodingSchemeDesignator="UCUM"),
            ),
            FrameContentSequence=item(
                FrameAcquisitionDateTime=plane.AcquisitionDate + plane.AcquisitionTime,
                FrameReferenceDateTime=f"{plane.AcquisitionDate}{plane.AcquisitionTime[:4]}30",
                FrameAcquisitionDuration=float(plane.ActualFrameDuration),
            ),
        )[0]
        for plane in datasets
    ]
    file.NumberOfFrames, file.PixelData = len(datasets), b"".join(plane.PixelData for plane in datasets)
    classic = (
        "ImagePositionPatient ImageOrientationPatient PixelSpacing SliceThickness RescaleSlope RescaleIntercept Units "
        "DecayCorrection CorrectedImage AcquisitionDate AcquisitionTime ActualFrameDuration FrameReferenceTime "
        "SeriesType NumberOfSlices"
    )
    edit([file], RadionuclideTotalDose=DOSE_MBQ, RadiopharmaceuticalStartTime=None, **dict.fromkeys(classic.split()))
    file.AttenuationCorrected, file.DecayCorrected = "YES", "YES" if corrected_to else "NO"
    if corrected_to:
        file.DecayCorrectionDateTime = corrected_to
    return [file]


def structure_set(structures, path):
    """`structures` maps a name to its polygons, each a list of LPS points."""
    file = series()[0]
    del file.PixelData
    file.SOPClassUID, file.Modality = "1.2.840.10008.5.1.4.1.1.481.3", "RTSTRUCT"
    file.StructureSetROISequence = [
        item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=file.FrameOfReferenceUID)[0]
        for number, name in enumerate(structures, 1)
    ]
    file.ROIContourSequence = [
        item(
            ReferencedROINumber=number,
            ContourSequence=[
                item(
                    ContourGeometricType="CLOSED_PLANAR" if len(polygon) > 1 else "POINT",
                    ContourData=np.round(polygon, 4).ravel().tolist(),
                )[0]
                for polygon in polygons
            ],
        )[0]
        for number, polygons in enumerate(structures.values(), 1)
    ]
    file.save_as(path, enforce_file_format=True)
    return path
