"""Choosing each scanner's post-filter from NEMA phantom scans, so that their contrast recovery agrees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from petquant.analyses.bowel.profile import Profile, ProfileEntry
from petquant.colours import nth_colour
from petquant.errors import InputError, NeedsInput, naming
from petquant.imaging.nema import DIAMETERS_MM, NemaScan, find_spheres
from petquant.imaging.pet import Pet
from petquant.imaging.post_filter import MAX_FWHM_MM, PostFilter
from petquant.imaging.refilter import refilter
from petquant.imaging.scanner import Scanner, post_filter_of
from petquant.imaging.units import Units
from petquant.progress import tracked
from petquant.result import Column, Finding, Measure, Plot, Result, Table, Value
from petquant.stats.plots import series

MAX_SCANNERS = 30

_TRIED_MM = np.arange(0, MAX_FWHM_MM + 0.1, 0.5)
_CHOSEN_FROM_MM = np.arange(10 * MAX_FWHM_MM + 1) / 10  # recovery is smooth in the width, so these are interpolated
_PLAUSIBLE_PLATEAU = (0.75, 1.25)
_CLOSE_SPREAD = 0.05


@dataclass(frozen=True, eq=False)
class PhantomScan:
    """Give the spheres' true concentration as a ratio to the background, or in kBq/mL at the start of the scan."""

    pet: Pet
    ratio: float | None = None
    sphere_kbq_ml: float | None = None
    post_filter: PostFilter | str | float | None = None  # in place of the header's
    name: str | None = None


@dataclass(frozen=True, eq=False)
class _Measured:
    entry: ProfileEntry
    scan: NemaScan
    truth: float

    def refiltered(self, new: PostFilter) -> np.ndarray:
        return refilter(self.scan.array, self.scan.grid, self.entry.phantom_filter, new)

    def recovery(self, new: PostFilter) -> np.ndarray:
        return self.scan.maxima(self.refiltered(new)) / self.truth


def choose_filters(phantoms: Sequence[PhantomScan]) -> tuple[Profile, Result]:
    """The smoothest scanner keeps its filter. The others get those with the least variance of CRCmax between all."""
    check_scanner_count(len(phantoms))
    measured = []
    for number, (phantom, name) in enumerate(zip(tracked(phantoms, "Finding spheres"), _names(phantoms), strict=True)):
        with naming(f"Phantom scan {number + 1} ({name})"):
            measured.append(_measure(phantom, name))
    before = np.array([each.recovery(each.entry.phantom_filter) for each in measured])
    fixed = int(np.argmin(before.mean(axis=1)))
    options = [
        ([each.entry.phantom_filter], before[[index]])
        if index == fixed
        else _options(each, measured[fixed].entry.phantom_filter)
        for index, each in enumerate(tracked(measured, "Trying filters"))
    ]
    picks = _least_variance([recoveries for _, recoveries in options], before[fixed])
    measured = [
        replace(each, entry=replace(each.entry, target_filter=filters[pick]))
        for each, (filters, _), pick in zip(measured, options, picks, strict=True)
    ]
    profile = Profile(tuple(each.entry for each in measured), f"{datetime.now():%Y-%m-%d %H:%M:%S}")
    return profile, _result(phantoms, measured, before, fixed)


def check_scanner_count(count: int) -> None:
    if not 2 <= count <= MAX_SCANNERS:
        raise InputError(f"Harmonisation needs one phantom scan from each of 2 to {MAX_SCANNERS} scanners.")


def _names(phantoms: Sequence[PhantomScan]) -> list[str]:
    scanners = [Scanner.of(phantom.pet.header) for phantom in phantoms]
    names = [
        phantom.name or f"{scanner.name} {scanner.reconstruction}".strip() or f"Scanner {number}"
        for number, (phantom, scanner) in enumerate(zip(phantoms, scanners, strict=True), 1)
    ]
    if len({name.casefold() for name in names}) < len(names):
        raise NeedsInput(f"The scans need names that differ (--name), but have: {'; '.join(names)}.")
    return names


def _measure(phantom: PhantomScan, name: str) -> _Measured:
    pet, stated = phantom.pet, phantom.post_filter
    post_filter = post_filter_of(pet.header) if stated is None else PostFilter.parse(stated)
    if post_filter is None:
        raise NeedsInput("Its header names no post-filter that can be undone. State it (--post-filter).")
    if not np.isfinite(pet.array).all():
        raise InputError("The image holds values that are not numbers (NaN or infinity).")
    scan = find_spheres(pet.array, pet.grid)
    if phantom.ratio is not None and phantom.sphere_kbq_ml is None:
        truth = phantom.ratio * scan.background_mean(scan.array)
    elif phantom.ratio is not None or phantom.sphere_kbq_ml is None:
        raise NeedsInput("Give either the spheres' ratio to the background, or their concentration.")
    elif pet.header.units is Units.BQML:
        truth = 1000 * phantom.sphere_kbq_ml * pet.gain
    else:
        raise InputError(f"It is in {pet.header.units.label}, so give the spheres' ratio to the background (--ratio).")
    if not _PLAUSIBLE_PLATEAU[0] * truth <= scan.plateau <= _PLAUSIBLE_PLATEAU[1] * truth:
        share = f"{scan.plateau / truth:.0%}" if truth > 0 else "none"
        raise InputError(f"The heart of the largest sphere holds {share} of the stated concentration. Is that right?")
    return _Measured(ProfileEntry(name, Scanner.of(pet.header), post_filter, post_filter), scan, truth)


def _options(measured: _Measured, reference: PostFilter) -> tuple[list[PostFilter], np.ndarray]:
    """Filters of the scanner's own kind, the reference's, and plain Gaussians, with the recovery of each."""
    from scipy.interpolate import make_interp_spline

    own = measured.entry.phantom_filter
    filters, recoveries = [own], [measured.recovery(own)[None]]
    for kind in dict.fromkeys(replace(each, fwhm_mm=0) for each in (own, reference, PostFilter(0))):
        tried = [measured.recovery(replace(kind, fwhm_mm=width)) for width in _TRIED_MM]
        filters += [replace(kind, fwhm_mm=width) for width in _CHOSEN_FROM_MM.tolist()]
        recoveries.append(make_interp_spline(_TRIED_MM, tried, k=1)(_CHOSEN_FROM_MM))
    return filters, np.concatenate(recoveries)


def _least_variance(recoveries: Sequence[np.ndarray], start: np.ndarray) -> list[int]:
    """A row of each scanner's table. The variance is least when each is nearest to the mean of the others."""

    def nearest(table: np.ndarray, target: np.ndarray) -> int:
        return int(np.argmin(((table - target) ** 2).sum(axis=1)))

    picks, seen = [nearest(table, start) for table in recoveries], set()
    while tuple(picks) not in seen:
        seen.add(tuple(picks))
        for index, table in enumerate(recoveries):
            chosen = [other[pick] for other, pick in zip(recoveries, picks, strict=True)]
            picks[index] = nearest(table, np.delete(chosen, index, axis=0).mean(axis=0))
    return picks


def _spread(recovery: np.ndarray) -> float:
    """The SD between scanners, as its root mean square over the spheres."""
    return float(np.sqrt(recovery.var(axis=0, ddof=1).mean()))


def _result(phantoms: Sequence[PhantomScan], measured: Sequence[_Measured], before: np.ndarray, fixed: int) -> Result:
    after = np.array([each.recovery(each.entry.target_filter) for each in measured])
    names = [each.entry.name for each in measured]
    scanners: list[dict[str, Value]] = []
    for each in measured:
        means = [each.scan.background_mean(a) for a in (each.scan.array, each.refiltered(each.entry.target_filter))]
        scanners.append(
            {
                "name": each.entry.name,
                "phantom_filter": str(each.entry.phantom_filter),
                "target_filter": str(each.entry.target_filter),
                "mean_change_percent": 100 * (means[1] / means[0] - 1) if means[0] > 0 else None,
            }
        )
    spheres: list[dict[str, Value]] = [
        {"name": name, "diameter_mm": diameter, "crc_max_before": old, "crc_max_after": new}
        for name, olds, news in zip(names, before.tolist(), after.tolist(), strict=True)
        for diameter, old, new in zip(DIAMETERS_MM, olds, news, strict=True)
    ]
    findings = list(dict.fromkeys(finding for phantom in phantoms for finding in phantom.pet.header.findings))
    apart = _spread(after) > _CLOSE_SPREAD
    if apart:
        text = "The scanners still differ: filters cannot make up for it. Check the fillings and the calibration."
        findings.append(Finding("scanners-still-differ", text))
    reduction = 100 * (1 - _spread(after) / _spread(before)) if _spread(before) else 0.0
    return Result(
        analysis="bowel-harmonisation",
        title="Harmonisation from NEMA phantom scans",
        headline=f"The spread of CRCmax between {len(names)} scanners falls by {reduction:.0f}%",
        tone="caution" if apart else "good",
        measures=[
            Measure("reference", "Smoothest, held fixed", names[fixed]),
            Measure("spread_before", "SD of CRCmax before", _spread(before)),
            Measure("spread_after", "SD of CRCmax after", _spread(after)),
            Measure("spread_reduction_percent", "Reduction", reduction, "%", detail=True),
        ],
        tables=[
            Table("scanners", "Filters", _SCANNER_COLUMNS, scanners),
            Table("spheres", "Contrast recovery", _SPHERE_COLUMNS, spheres),
        ],
        findings=findings,
        plots=[_recovery_plot("Recovery before", names, before), _recovery_plot("Recovery after", names, after)],
        inputs={
            name: {
                "ratio": phantom.ratio,
                "sphere_kbq_ml": phantom.sphere_kbq_ml,
                "sphere_centres_mm": each.scan.centres.round(1).tolist(),
                "dicom": dict(phantom.pet.header.tags),
            }
            for name, phantom, each in zip(names, phantoms, measured, strict=True)
        },
    )


def _recovery_plot(title: str, names: Sequence[str], recovery: np.ndarray) -> Plot:
    curves = [
        series(name if style == "line" else "", DIAMETERS_MM, recovery[index], nth_colour(index), style)
        for index, name in enumerate(names)
        for style in ("line", "points")
    ]
    truth = series("", [DIAMETERS_MM[0], DIAMETERS_MM[-1]], [1, 1], style="dashed")
    return Plot(title, "Sphere diameter, mm", "CRCmax", [*curves, truth])


_SCANNER_COLUMNS = [
    Column("name", "Scanner"),
    Column("phantom_filter", "Own filter"),
    Column("target_filter", "New filter"),
    Column("mean_change_percent", "Background mean", "% change"),
]
_SPHERE_COLUMNS = [
    Column("name", "Scanner"),
    Column("diameter_mm", "Sphere", "mm"),
    Column("crc_max_before", "CRCmax before"),
    Column("crc_max_after", "CRCmax after"),
]
