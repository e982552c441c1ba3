"""`petquant batch` and `petquant manifest`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from petquant.cli import options
from petquant.cli.workers import add_workers
from petquant.errors import InputError


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "batch", "run a manifest's cases, or resume their run", run)
    parser.add_argument(
        "manifest", type=Path, metavar="MANIFEST", help="CSV, TSV or xlsx: case, analysis, and a column for each option"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="for results.csv and the rest")
    add_workers(parser, "one a core, as far as the memory goes")
    parser.add_argument("--reports", action="store_true", help="also write each case's HTML report")
    parser.add_argument("--dicom", action="store_true", help="also write DICOM SEG and SR, which name the patient")

    parser = options.add_command(commands, "manifest", "draft a manifest that pairs each PET with its CT", draft)
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER", help="of DICOM, searched to any depth")
    parser.add_argument("--files-from", type=Path, metavar="LIST", help="a text file with a DICOM file on each line")
    parser.add_argument("--analysis", default="measure", metavar="NAME", help="default: measure")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="a CSV file")


def run(args: Namespace) -> None:
    from petquant.batch.folder import INDEX, TABLE
    from petquant.batch.job import Exports
    from petquant.batch.manifest import read_manifest
    from petquant.batch.run import run_manifest
    from petquant.cli.main import build_parser

    manifest, exports = read_manifest(args.manifest, build_parser), Exports(args.reports, args.dicom)
    summary = run_manifest(manifest, args.output, exports, args.workers, args.scheduler, args.overwrite)
    options.print_result(
        summary, args, f"The table is {args.output / TABLE}. Check the masks in {args.output / INDEX}."
    )


def draft(args: Namespace) -> None:
    from petquant.batch import draft
    from petquant.batch.analyses import analysis_named
    from petquant.batch.manifest import commands_of
    from petquant.cli.main import build_parser

    if not (args.folders or args.files_from):
        raise InputError("Give a folder of DICOM files.")
    options.check_outputs(args)
    analysis, files = analysis_named(args.analysis), draft.files_in(args.folders, args.files_from)
    summary = draft.draft(files, args.output, analysis, commands_of(build_parser)[analysis.name], args.overwrite)
    options.print_result(summary, args, f"Check {args.output} before you run it.")
