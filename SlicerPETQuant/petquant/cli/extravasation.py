"""`petquant extravasation`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import options

if TYPE_CHECKING:
    from petquant.result import Result

_ROLES = ("time", "injection", "reference")


def register(commands: options.Commands) -> None:
    group = commands.add_parser("extravasation", help="how much of the dose stayed at the injection site")
    methods = group.add_subparsers(required=True, metavar="METHOD")

    image = options.add_analysis(methods, "image", "grade from two VOIs on the PET image", from_image, options.the_pet)
    options.add_pet(image)
    for role, place in (("injection", "the injection site"), ("reference", "the same part of the other arm")):
        image.add_argument(f"--{role}", type=Path, required=True, metavar="MASK", help=f"{place}: {options.MASK_HELP}")
        image.add_argument(f"--{role}-segment", metavar="NAME", help="its segment or label, if the file has several")
    image.add_argument("--corrected-suv", type=Path, metavar="FILE", help="write an SUV image corrected for the loss")

    detector = options.add_analysis(methods, "detector", "screen from the two arm detectors' curves", from_detectors)
    detector.add_argument(
        "curves", type=Path, metavar="CURVES", help="CSV, TSV or xlsx: time_s, injection_cps, reference_cps"
    )
    detector.add_argument("--dose-mbq", type=float, required=True, help="at injection")
    detector.add_argument("--scan-start-min", type=float, required=True, help="from injection")
    detector.add_argument(
        "--decay", type=str.lower, choices=["corrected", "raw"], required=True, help="corrected: to the injection"
    )
    detector.add_argument("--fit-start-min", type=float, help="default: after the last large step")
    detector.add_argument("--model", choices=["log", "linear"], default="log")
    detector.add_argument("--calibration", type=Path, metavar="FILE", help="a site's; default: the published models")
    table = detector.add_argument_group("reading CURVES, where it leaves something open")
    for role in _ROLES:
        table.add_argument(f"--{role}-column", metavar="NAME")
    table.add_argument("--injection-time", metavar="TIME", help="for clock times, such as 10:35:20")
    table.add_argument("--time-unit", choices=["ms", "s", "min", "h"])
    table.add_argument("--rate-unit", choices=["cps", "kcps", "cpm"])

    site = options.add_analysis(
        methods, "calibrate", "fit and evaluate the detector models on a site's cases", calibrate
    )
    site.add_argument(
        "table", type=Path, metavar="TABLE", help="CSV, TSV or xlsx: difference_cps, activity_mbq and more"
    )
    site.add_argument("--save", type=Path, metavar="FILE", help="write the calibration, for --calibration")


def from_detectors(args: Namespace) -> Result:
    from petquant.analyses.extravasation.curves import read_curves
    from petquant.analyses.extravasation.detector import DetectorSettings, extravasation_from_detectors
    from petquant.analyses.extravasation.models import load_calibration
    from petquant.errors import naming

    settings = DetectorSettings(args.dose_mbq, args.scan_start_min, args.decay, args.fit_start_min, args.model)
    calibration = args.calibration and load_calibration(args.calibration)
    answers = [*(f"{role}_column" for role in _ROLES), "injection_time", "time_unit", "rate_unit"]
    curves = read_curves(args.curves, **{name: getattr(args, name) for name in answers})
    with naming(args.curves):
        return extravasation_from_detectors(curves, settings, calibration)


def calibrate(args: Namespace) -> Result:
    from petquant.analyses.extravasation import calibration, cases, models
    from petquant.errors import naming

    with naming(args.table):
        fitted, result = calibration.calibrate(cases.read_cases(args.table))
    if args.save:
        models.save_calibration(fitted, args.save, args.overwrite)
    return result


def from_image(args: Namespace) -> Result:
    from petquant import api
    from petquant.errors import naming

    pet = options.read_given_pet(args)
    injection = api.read_mask(args.injection, args.injection_segment)
    reference = api.read_mask(args.reference, args.reference_segment)
    with naming(f"{args.pet} with {args.injection} and {args.reference}"):
        result = api.extravasation_from_image(pet, injection, reference)
    if args.corrected_suv:
        api.write_suv(api.corrected_for_extravasation(pet, result), args.corrected_suv, overwrite=args.overwrite)
    return result
