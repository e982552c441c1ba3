"""`petquant bowel`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import bowel_harmonisation, bowel_visits, cohort, options

if TYPE_CHECKING:
    from petquant.result import Result


def register(commands: options.Commands) -> None:
    group = commands.add_parser("bowel", help="bowel SUV percentiles over time")
    methods = group.add_subparsers(required=True, metavar="METHOD")
    bowel_visits.register(methods)
    bowel_harmonisation.register(methods)

    table = options.add_analysis(methods, "tabulate", "measure a cohort's scans, for `bowel cohort`", tabulate)
    table.add_argument(
        "table",
        type=Path,
        metavar="SCANS",
        help="a table with baseline_pet, baseline_mask, follow_up_pet and follow_up_mask, or with pet and mask",
    )
    table.add_argument("--label", required=True, metavar="COLUMN", help="the class of each patient")
    bowel_visits.add_units(table)
    bowel_visits.add_bowel_options(table)

    search = options.add_analysis(methods, "cohort", "rank-sum tests, ROC and the best percentile", analyse_cohort)
    cohort.add_cohort(search)
    search.add_argument("--positive", metavar="VALUE", help="the label of the cases; default: 1, yes or colitis")
    search.add_argument("--measure", metavar="COLUMN", help="for the ROC curve; default: the 95th percentile")

    study = options.add_analysis(methods, "reference-objects", "the digital reference object study", reference_study)
    study.add_argument("--noise", choices=["cylinder", "voxel"], default="cylinder", help="what each draw is for")
    study.add_argument("--objects", type=int, default=500, help="of each class; default: 500")
    study.add_argument("--no-sweeps", action="store_true", help="only the three experiments of Table 1")
    study.add_argument("--seed", type=int, default=0)


def tabulate(args: Namespace) -> Result:
    from petquant.api import bowel

    return bowel.tabulate(
        args.table,
        args.label,
        bowel.BowelSettings(margin_mm=args.margin_mm),
        units=args.units,
        segments=args.segment,
        totalsegmentator=args.totalsegmentator,
        profile=args.profile and bowel.load_profile(args.profile),
    )


def analyse_cohort(args: Namespace) -> Result:
    from petquant.analyses.bowel.cohort import CohortSettings, analyse_cohort, read_percentile_table
    from petquant.errors import naming

    patients = read_percentile_table(args.table, **cohort.cohort_options(args))
    with naming(args.table):
        return analyse_cohort(patients, CohortSettings(args.positive, args.measure))


def reference_study(args: Namespace) -> Result:
    from petquant.analyses.bowel.reference_study import StudySettings, reference_study

    return reference_study(StudySettings(args.noise, args.objects, not args.no_sweeps, args.seed))
