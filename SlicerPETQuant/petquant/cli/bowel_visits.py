"""`petquant bowel measure` and `compare`"""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import bowel_harmonisation, options, organ, per_scan
from petquant.dates import parse_date
from petquant.errors import InputError, naming
from petquant.imaging.decay import HALF_LIVES_S
from petquant.imaging.units import PET_UNITS

if TYPE_CHECKING:
    from petquant.analyses.bowel.visit import Visit
    from petquant.imaging.pet import Pet
    from petquant.result import Result

_SUV_INPUTS = ("weight_kg", "dose_mbq", "uptake_min", "half_life_s")


def register(methods: options.Commands) -> None:
    one = options.add_analysis(
        methods, "measure", "SUV95 and the other percentiles at one visit", measure, options.the_pet
    )
    options.add_pet(one)
    one.add_argument("--mask", type=Path, help=f"the bowel: {options.MASK_HELP}")
    one.add_argument("--ct", type=Path, help="segmented if there is no mask, and checked against the PET")
    one.add_argument("--liver", type=Path, metavar="MASK", help="the liver, or a reference VOI in it")
    bowel_harmonisation.add_scanner(one)

    several = options.add_analysis(
        methods, "compare", "the change from a baseline scan, and the 40%% flag", compare, _pets
    )
    several.description = "The change from a baseline scan. A visit is PET MASK, or PET alone if --ct gives its CT."
    files = {"type": Path, "nargs": "+", "required": True, "action": "append", "metavar": ("PET", "MASK")}
    several.add_argument("--baseline", **files)  # type: ignore[arg-type]
    several.add_argument("--follow-up", help="repeatable", **files)  # type: ignore[arg-type]
    add_units(several)
    several.add_argument("--treatment-start", type=day, metavar="YYYY-MM-DD")
    several.add_argument("--controls", type=Path, metavar="FILE", help="a cohort's result as JSON, for its band")
    several.add_argument("--one-patient", action="store_true", help="although the scans' IDs differ")
    each = several.add_argument_group(f"for the baseline, then each follow-up: {per_scan.HELP}")
    per_scan.add(each, "--ct", Path, "CT", "segmented if the visit has no mask, and checked against the PET")
    per_scan.add(each, "--liver", Path, "MASK", "the liver, or a reference VOI in it")
    per_scan.add(each, "--date", day, "YYYY-MM-DD", "of the scan, in place of the header's")
    per_scan.add(each, "--series", str, "SERIES", "number, description or UID, if the folder holds several")
    per_scan.add(each, "--frame", int, "NUMBER", "of a dynamic series, from 1")
    per_scan.add(each, "--scanner", str, "NAME", bowel_harmonisation.SCANNER_HELP)
    per_scan.add(each, "--post-filter", str, "FILTER", bowel_harmonisation.FILTER_HELP)
    for name in _SUV_INPUTS:
        per_scan.add(each, f"--{name.replace('_', '-')}", float, "NUMBER")
    several.add_argument("--nuclide", type=str.capitalize, choices=list(HALF_LIVES_S), help="sets the half-life")

    for parser in (one, several):
        add_bowel_options(parser)
        parser.add_argument("--percentile", type=float, default=95, metavar="P", help="shown besides SUV95")
        organ.add_model(parser)


def add_units(parser: ArgumentParser) -> None:
    parser.add_argument("--units", type=str.lower, choices=list(map(str, PET_UNITS)), help="what the image files hold")


def add_bowel_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--segment", nargs="+", action="extend", default=[], metavar="NAME", help="the segments or labels to measure"
    )
    parser.add_argument("--totalsegmentator", action="store_true", help="the labels are those of its total task")
    parser.add_argument("--margin-mm", type=float, default=0, help="leave out the bowel this near bladder or kidneys")
    parser.add_argument("--profile", type=Path, metavar="FILE", help="harmonise first: see `bowel harmonise`")


def day(text: str) -> date:
    try:
        return parse_date(text)
    except InputError as error:  # argparse would drop the cause
        raise ArgumentTypeError(str(error).rstrip(".")) from None


def measure(args: Namespace) -> Result:
    from petquant.api import bowel

    if not (args.mask or args.ct):
        raise InputError("Give the bowel's mask (--mask), or a CT to segment it on (--ct).")
    settings = bowel.BowelSettings(args.percentile, args.margin_mm)
    pet = bowel_harmonisation.harmonised(args, options.read_given_pet(args))
    visit = _visit(args, pet)
    with naming(f"{args.pet} with {args.mask or args.ct}"):
        return bowel.measure_bowel(visit, settings)


def compare(args: Namespace) -> Result:
    from petquant.analyses.bowel.comparability import require_one_patient_and_tracer
    from petquant.analyses.bowel.comparison import compare_measured, require_baseline_first
    from petquant.analyses.bowel.visit import measure_visit, scan_start
    from petquant.api import bowel, load_result

    settings, scans = bowel.BowelSettings(args.percentile, args.margin_mm), _scans(args)
    with naming(args.controls):
        band = args.controls and bowel.control_band(load_result(args.controls))
    pets = [_read_pet(scan) for scan in scans]
    with naming(" and ".join(str(scan.pet) for scan in scans)):  # before any CT is segmented, which takes minutes
        require_one_patient_and_tracer([pet.header for pet in pets], args.one_patient)
        require_baseline_first([scan_start(pet.header, scan.date) for pet, scan in zip(pets, scans, strict=True)])
    measured = []
    for scan, pet in zip(scans, pets, strict=True):
        visit = _visit(scan, pet, scan.date)
        with naming(f"{scan.pet} with {scan.mask or scan.ct}"):
            measured.append(measure_visit(visit, settings))
    return compare_measured(measured, bowel.CourseSettings(args.treatment_start, band, args.one_patient))


def _pets(args: Namespace) -> options.Images:
    return options.Images([pet for pet, *_ in (*args.baseline, *args.follow_up)])


def _scans(args: Namespace) -> list[Namespace]:
    if len(args.baseline) > 1:
        raise InputError("Give --baseline once.")
    files = [*args.baseline, *args.follow_up]
    scans = per_scan.split(
        args, len(files), (*_SUV_INPUTS, "series", "frame", "scanner", "post_filter", "liver"), ("ct", "date")
    )
    for scan, (pet, *masks) in zip(scans, files, strict=True):
        if len(masks) > 1 or not (masks or scan.ct):
            raise InputError(f"{pet}: a visit is PET MASK, or PET alone if --ct gives its CT.")
        scan.pet, scan.mask = pet, masks[0] if masks else None
    return scans


def _read_pet(scan: Namespace) -> Pet:
    from petquant.api import Overrides, read_pet
    from petquant.imaging.dicom.series import is_dicom

    inputs = {name: getattr(scan, name) for name in _SUV_INPUTS}
    inputs["half_life_s"] = scan.half_life_s or HALF_LIVES_S.get(scan.nuclide)
    with naming(scan.pet):
        units = None if is_dicom(scan.pet) else scan.units
    pet = read_pet(scan.pet, units=units, series=scan.series, frame=scan.frame, overrides=Overrides(**inputs))
    return bowel_harmonisation.harmonised(scan, pet)


def _visit(args: Namespace, pet: Pet, stated: date | None = None) -> Visit:
    from dataclasses import replace

    from petquant.api import bowel, read_mask

    liver = args.liver and read_mask(args.liver)
    if args.mask:
        anatomy = bowel.read_anatomy(args.mask, args.segment, args.totalsegmentator)
        ct = organ.read_given_ct(args) if args.ct else None
    elif args.segment:
        raise InputError("--segment chooses among the segments of a mask, and there is none.")
    else:
        ct, found = organ.segment_given_ct(args, "bowel")
        anatomy = bowel.segmented_anatomy(found)
    return bowel.Visit(pet, replace(anatomy, liver=liver or anatomy.liver), ct, stated)
