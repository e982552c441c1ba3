"""The DICOM objects of one result, in memory."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydicom.dataset import Dataset
from pydicom.uid import UID

from petquant.errors import InputError
from petquant.imaging.pet import Pet
from petquant.progress import tracked
from petquant.reports.dicom.groups import Group, groups_of
from petquant.reports.dicom.instance import new_uid
from petquant.reports.dicom.report import Segment, report
from petquant.reports.dicom.segmentation import segmentation
from petquant.reports.dicom.sources import dicom_images, series_uid, source_of
from petquant.result import Result


def documents(result: Result, files: Mapping[str, Sequence[Path]]) -> tuple[Dataset, list[Dataset]]:
    """The report, and a SEG for each image. `files` holds those of each series, by its UID."""
    sources = {image: source_of(image, files[series_uid(image)]) for image in dicom_images(result)}
    if len({source.planes[0].text("PatientID") for source in sources.values()}) > 1:
        raise InputError("The source images have different patient IDs, and a DICOM report is of one patient.")
    groups = _with_tracking_uids(groups_of(result))
    segmentations: list[Dataset] = []
    segments: dict[Group, Segment] = {}
    for image, source in tracked(list(sources.items()), "Coding the VOIs"):
        own = [(g, source.voxels_of(g.voi, image), uid) for g, uid in groups.items() if g.voi and g.image is image]
        segmentations.append(segmentation(source, own, result.title, len(segmentations) + 1))
        segments |= {group: (segmentations[-1], number) for number, (group, _, _) in enumerate(own, 1)}
    latest_pet = [source for image, source in sources.items() if isinstance(image, Pet)][-1:]
    home, *_ = *latest_pet, *sources.values()
    return report(result, groups, segments, list(sources.values()), home), segmentations


def _with_tracking_uids(groups: Sequence[Group]) -> dict[Group, UID]:
    """A VOI keeps its UID from visit to visit."""
    over_time = {group.name: new_uid() for group in groups}
    return {group: over_time[group.name] if group.time_point else new_uid() for group in groups}
