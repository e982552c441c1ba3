"""`petquant measure`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import options

if TYPE_CHECKING:
    from petquant.result import Result

_METHODS = ("fixed", "percent-of-max", "percent-of-peak", "ratio", "background-corrected")


def register(commands: options.Commands) -> None:
    parser = options.add_analysis(
        commands, "measure", "SUV measures for every segment of a mask", analyse, options.the_pet
    )
    options.add_pet(parser)
    parser.add_argument("mask", type=Path, metavar="MASK", help=options.MASK_HELP)
    parser.add_argument("--segment", metavar="NAME", help="measure only this segment or label")
    options.add_kind(parser)
    parser.add_argument("--percentile", type=float, action="append", metavar="P", help="repeatable; default: 95")
    parser.add_argument("--peak-diameter-mm", type=float, help="default: a sphere of 1 mL")
    group = parser.add_argument_group("thresholding: measure each segment's voxels at or above a threshold")
    group.add_argument("--threshold", choices=_METHODS)
    group.add_argument("--threshold-value", type=float, metavar="X", help="a body-weight SUV, a percentage or a ratio")
    group.add_argument("--reference", metavar="NAME", help="the segment of MASK that a ratio or background comes from")
    liver = parser.add_argument_group("liver reference: a 3 cm sphere").add_mutually_exclusive_group()
    liver.add_argument("--liver-at", type=float, nargs=3, metavar=("L", "P", "S"), help="its centre, in mm")
    liver.add_argument("--liver-in", metavar="NAME", help="the segment of MASK that is the liver")


def analyse(args: Namespace) -> Result:
    from dataclasses import replace

    from petquant import api
    from petquant.errors import naming

    if (args.threshold is None) != (args.threshold_value is None) or (args.reference and not args.threshold):
        raise api.InputError("--threshold and --threshold-value go together, and --reference needs both.")
    settings = api.MeasureSettings(args.kind, args.percentile or api.MeasureSettings.percentiles)
    if args.peak_diameter_mm is not None:
        settings = replace(settings, peak_diameter_mm=args.peak_diameter_mm)
    pet = options.read_given_pet(args)
    with naming(args.pet):
        pet.suv_factor(settings.kind)
    regions = [api.read_mask(args.mask, args.segment)] if args.segment else api.read_masks(args.mask)
    with naming(args.mask):
        if args.threshold:
            reference = api.read_mask(args.mask, args.reference) if args.reference else None
            targets = [region for region in regions if not reference or region.name != reference.name]
            regions = [
                api.threshold(pet, target, args.threshold, args.threshold_value, reference).mask for target in targets
            ]
        if args.liver_at:
            regions.append(api.liver_sphere_at(args.liver_at))
        if args.liver_in:
            regions.append(api.liver_sphere_in(api.read_mask(args.mask, args.liver_in), pet.grid))
        result = api.measure(pet, regions, settings)
    used = {key: getattr(args, key) for key in ("threshold", "threshold_value", "reference", "liver_at", "liver_in")}
    return replace(result, settings={**result.settings, **{key: value for key, value in used.items() if value}})
