"""`petquant segment`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from petquant.cli import options, organ


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "segment", "outline the bowel or the prostate on a CT", run)
    parser.add_argument("ct", type=Path, metavar="CT", help="a DICOM folder or an image file, in Hounsfield units")
    parser.add_argument("--organ", type=str.lower, choices=["bowel", "prostate"], required=True)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the mask: .nii.gz, .seg.nrrd or .mha"
    )
    parser.add_argument(
        "--structures", type=Path, metavar="FILE", help="a .seg.nrrd of the bowel's parts, liver, bladder and kidneys"
    )
    organ.add_model(parser)


def run(args: Namespace) -> None:
    from petquant.errors import InputError, naming
    from petquant.imaging.image_files import check_image_name
    from petquant.imaging.mask_io import write_masks

    options.check_outputs(args)
    if args.structures and args.structures.suffix != ".nrrd":
        raise InputError(f"{args.structures}: the name must end in .seg.nrrd, which keeps the structures' names.")
    for path in filter(None, (args.output, args.structures)):
        with naming(path):
            check_image_name(path)
    ct, found = organ.segment_given_ct(args, args.organ)
    write_masks([found.mask], ct.grid, args.output, args.overwrite)
    if args.structures:
        write_masks([*found.parts.values(), *found.neighbours.values()], ct.grid, args.structures, args.overwrite)
    options.print_result(found.result(), args)
