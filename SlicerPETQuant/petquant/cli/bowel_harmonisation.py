"""`petquant bowel harmonise` and `refilter`"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import options, per_scan
from petquant.errors import InputError, naming
from petquant.imaging.units import PET_UNITS

if TYPE_CHECKING:
    from petquant.imaging.pet import Pet
    from petquant.result import Result

SCANNER_HELP = "the profile's scanner that made it, if the header does not tell"
FILTER_HELP = "its post-filter, in place of the header's: 5, or 6.4+standard"


def register(methods: options.Commands) -> None:
    choose = options.add_analysis(methods, "harmonise", "choose each scanner's filter from NEMA phantoms", harmonise)
    choose.add_argument("phantoms", type=Path, nargs="+", metavar="PHANTOM", help="one scan from each scanner")
    choose.add_argument("--save", type=Path, metavar="FILE", help="write the profile, for --profile")
    each = choose.add_argument_group(per_scan.HELP)
    per_scan.add(each, "--ratio", float, "NUMBER", "the spheres' concentration over the background's")
    per_scan.add(each, "--sphere-kbq-ml", float, "NUMBER", "or the spheres' own, at the start of the scan")
    per_scan.add(each, "--post-filter", str, "FILTER", FILTER_HELP)
    per_scan.add(each, "--name", str, "NAME", "default: the scanner's, from the header")
    per_scan.add(each, "--units", str.lower, "UNITS", f"what an image file holds: {', '.join(PET_UNITS)}")
    per_scan.add(each, "--series", str, "SERIES", "number, description or UID, if the folder holds several")

    apply = options.add_command(methods, "refilter", "write a scan as SUV, with another post-filter", refilter)
    options.add_pet(apply)
    apply.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".nii.gz, .nrrd or .mha")
    target = apply.add_mutually_exclusive_group(required=True)
    target.add_argument("--profile", type=Path, metavar="FILE")
    target.add_argument("--to", metavar="FILTER", help="the new post-filter")
    add_scanner(apply)


def add_scanner(parser: ArgumentParser) -> None:
    parser.add_argument("--scanner", metavar="NAME", help=SCANNER_HELP)
    parser.add_argument("--post-filter", metavar="FILTER", help=FILTER_HELP)


def harmonised(args: Namespace, pet: Pet) -> Pet:
    from petquant.api import bowel

    if not args.profile:
        if args.scanner or args.post_filter:
            raise InputError("--scanner and --post-filter are for harmonising, which needs --profile.")
        return pet
    profile = bowel.load_profile(args.profile)
    with naming(args.pet):
        return bowel.harmonise(pet, profile, args.scanner, args.post_filter)


def harmonise(args: Namespace) -> Result:
    from petquant.analyses.bowel.harmonisation import check_scanner_count
    from petquant.api import bowel

    check_scanner_count(len(args.phantoms))
    shared = ("ratio", "sphere_kbq_ml", "post_filter", "units", "series")
    phantoms = [
        bowel.PhantomScan(
            bowel.read_phantom(path, units=own.units, series=own.series),
            own.ratio,
            own.sphere_kbq_ml,
            own.post_filter,
            own.name,
        )
        for path, own in zip(args.phantoms, per_scan.split(args, len(args.phantoms), shared, ["name"]), strict=True)
    ]
    profile, result = bowel.choose_filters(phantoms)
    if args.save:
        bowel.save_profile(profile, args.save, args.overwrite)
    return result


def refilter(args: Namespace) -> None:
    from petquant.api import bowel, write_suv
    from petquant.imaging.scanner import post_filter_of

    options.check_outputs(args)
    pet = options.read_given_pet(args)
    with naming(args.pet):
        pet = harmonised(args, pet) if args.profile else bowel.with_post_filter(pet, args.to, args.post_filter)
    write_suv(pet, args.output, overwrite=args.overwrite)
    now, findings = str(post_filter_of(pet.header)), pet.header.all_findings()
    if args.json:
        print(json.dumps({"post_filter": now, "findings": list(map(vars, findings))}, indent=2))
    else:
        print(f"Wrote {args.output}, with the post-filter {now}", *(f"! {each.text}" for each in findings), sep="\n")
