"""A result's measures as a TID 1500 measurement report."""

import json
from collections.abc import Mapping, Sequence

from highdicom import sr
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import UID

from petquant import __version__
from petquant.progress import tracked
from petquant.reports.dicom import instance
from petquant.reports.dicom.concepts import PROCEDURES, Concept
from petquant.reports.dicom.groups import Group
from petquant.reports.dicom.sources import Source
from petquant.reports.dicom.text import free_text
from petquant.result import Result, Value

_SERIES_NUMBER = 300
_OBSERVER_UID = "2.25.152847360291475580316429870155273906411"  # PETQuant itself, on any machine
_NOTICE = "PETQuant is research software, not a medical device."

Segment = tuple[Dataset, int]  # a SEG, and a segment's number in it


def report(
    result: Result,
    groups: Mapping[Group, UID],
    segments: Mapping[Group, Segment],
    sources: Sequence[Source],
    home: Source,
) -> sr.ComprehensiveSR:
    """`groups` gives each its tracking UID. The last holds the headline and findings. `home` gives the study."""
    settings = [free_text(f"{key}={json.dumps(value)}") for key, value in result.settings.items()]
    algorithm = sr.AlgorithmIdentification(f"{instance.PRODUCT} {result.analysis}", __version__, settings)
    measured = [
        _group(group, uid, segments.get(group), algorithm)
        for group, uid in tracked(groups.items(), "Coding the measures")
    ]
    comments = [*(finding.text for finding in result.findings), _NOTICE]
    measured[-1][0].ContentSequence.extend(
        [_text(codes.DCM.Conclusion, result.headline), *(_text(codes.DCM.Comment, text) for text in comments)]
    )
    device = sr.DeviceObserverIdentifyingAttributes(_OBSERVER_UID, name=instance.PRODUCT)
    content = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device)),
        [PROCEDURES[modality] for modality in dict.fromkeys(source.modality for source in sources)],
        measured,
    )
    files = {plane.path: plane for source in (home, *sources) for plane in source.series}
    first, *evidence = map(instance.reference_to, files.values())
    document = sr.ComprehensiveSR(
        [instance.without_patient(first), *evidence, *(seg for seg, _ in segments.values())],
        content[0],
        is_complete=True,
        **instance.new_instance(_SERIES_NUMBER, result.title),
    )
    instance.file_under(document, home.planes[0])
    return document


def _group(
    group: Group, uid: UID, segment: Segment | None, algorithm: sr.AlgorithmIdentification
) -> sr.VolumetricROIMeasurementsAndQualitativeEvaluations | sr.MeasurementsAndQualitativeEvaluations:
    tracking = sr.TrackingIdentifier(uid, free_text(group.name))
    built: sr.VolumetricROIMeasurementsAndQualitativeEvaluations | sr.MeasurementsAndQualitativeEvaluations
    if segment is None:
        built = sr.MeasurementsAndQualitativeEvaluations(tracking, algorithm_id=algorithm)
    else:
        seg, number = segment
        series = sr.SourceSeriesForSegmentation(seg.ReferencedSeriesSequence[0].SeriesInstanceUID)
        built = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
            tracking,
            referenced_segment=sr.ReferencedSegment(seg.SOPClassUID, seg.SOPInstanceUID, number, source_series=series),
            time_point_context=sr.TimePointContext(free_text(group.time_point)) if group.time_point else None,
            algorithm_id=algorithm,
            finding_category=group.structure.category,
            finding_type=group.structure.type,
        )
    built[0].ContentSequence.extend([_item(concept, value) for concept, value in group.values])
    return built


def _item(concept: Concept, value: Value) -> Dataset:
    if isinstance(value, bool):
        return sr.QualitativeEvaluation(concept.name, codes.cid231.Yes if value else codes.cid231.No)[0]
    if isinstance(value, int | float):
        return sr.Measurement(
            concept.name, float(value), concept.unit, derivation=concept.derivation, method=concept.method
        )[0]
    return _text(concept.name, str(value))


def _text(name: Code, text: str) -> sr.TextContentItem:
    return sr.TextContentItem(name, free_text(text), sr.RelationshipTypeValues.CONTAINS)
