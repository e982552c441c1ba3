"""`petquant prostate`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import cohort, options, organ
from petquant.errors import NeedsInput, naming

if TYPE_CHECKING:
    from petquant.result import Result


def register(commands: options.Commands) -> None:
    group = commands.add_parser("prostate", help="uptake in the prostate gland, and cohort tools")
    tools = group.add_subparsers(required=True, metavar="TOOL")

    one = options.add_analysis(tools, "measure", "the five measures of one patient", measure, options.the_pet)
    options.add_pet(one)
    one.add_argument("--mask", type=Path, help=f"the gland: {options.MASK_HELP}")
    one.add_argument("--segment", metavar="NAME", help="its segment or label, if the file has several")
    one.add_argument("--ct", type=Path, help="segmented if there is no mask; checked for metal and alignment")

    readers = options.add_analysis(tools, "agreement", "Dice and Bland-Altman for the algorithm and readers", agreement)
    readers.add_argument(
        "table", type=Path, metavar="TABLE", help="files in columns such as pet, gland_algorithm, gland_A, uptake_A"
    )
    for parser in (one, readers):
        parser.add_argument("--cut", type=float, metavar="SUV", help="default: 2.65, for F-18 choline")
        organ.add_model(parser)

    cox = options.add_analysis(tools, "survival", "Cox regression and Kaplan-Meier curves for each column", survival)
    cohort.add_cohort(cox, label=False)
    cox.add_argument("--time", required=True, metavar="COLUMN", help="from the scan to death or the last contact")
    cox.add_argument("--event", required=True, metavar="COLUMN", help="1 or 0, yes or no, dead or alive")
    cox.add_argument("--event-value", metavar="VALUE", help="what that column holds for a death, if something else")


def measure(args: Namespace) -> Result:
    from petquant import api
    from petquant.api import prostate

    if not (args.mask or args.ct):
        raise NeedsInput("Give the gland's mask (--mask), or a CT to segment (--ct).")
    settings = prostate.ProstateSettings(args.cut)
    pet = options.read_given_pet(args)
    ct = args.ct and organ.read_given_ct(args)
    gland = args.mask and api.read_mask(args.mask, args.segment, usual="prostate")
    with naming(f"{args.pet} with {args.mask or args.ct}"):
        if gland:
            return prostate.prostate_uptake(pet, gland, ct, settings)
        return prostate.uptake_from_ct(pet, ct, settings, **organ.model_options(args))


def agreement(args: Namespace) -> Result:
    from petquant.api import prostate

    with naming(args.table):
        return prostate.agreement(args.table, prostate.ProstateSettings(args.cut), **organ.model_options(args))


def survival(args: Namespace) -> Result:
    from petquant.api import prostate

    columns = {name: value for name, value in cohort.cohort_options(args).items() if name != "label"}
    return prostate.survival(args.table, args.time, args.event, event_value=args.event_value, **columns)
