"""`petquant extravasation`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import options

if TYPE_CHECKING:
    from petquant.result import Result


def register(commands: options.Commands) -> None:
    group = commands.add_parser("extravasation", help="how much of the dose stayed at the injection site")
    methods = group.add_subparsers(required=True, metavar="METHOD")

    image = options.add_analysis(methods, "image", "grade from two VOIs on the PET image", from_image)
    options.add_pet(image)
    for role, place in (("injection", "the injection site"), ("reference", "the same part of the other arm")):
        image.add_argument(f"--{role}", type=Path, required=True, metavar="MASK", help=f"{place}: {options.MASK_HELP}")
        image.add_argument(f"--{role}-segment", metavar="NAME", help="its segment or label, if the file has several")
    image.add_argument("--corrected-suv", type=Path, metavar="FILE", help="write an SUV image corrected for the loss")


def from_image(args: Namespace) -> Result:
    from petquant import api
    from petquant.errors import naming

    pet = api.read_pet(args.pet, frame=args.frame, **options.pet_options(args))
    injection = api.read_mask(args.injection, args.injection_segment)
    reference = api.read_mask(args.reference, args.reference_segment)
    with naming(f"{args.pet} with {args.injection} and {args.reference}"):
        result = api.extravasation_from_image(pet, injection, reference)
    if args.corrected_suv:
        api.write_suv(api.corrected_for_extravasation(pet, result), args.corrected_suv, overwrite=args.overwrite)
    return result
