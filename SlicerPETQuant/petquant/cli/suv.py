"""`petquant suv`"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from petquant.cli import options


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "suv", "convert PET to an SUV image", run)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".nii, .nii.gz, .nrrd or .mha")
    options.add_kind(parser)
    options.add_pet(parser)


def run(args: Namespace) -> None:
    import json
    from dataclasses import asdict

    from petquant.imaging.pet_io import read_pet, read_pet_frames, write_suv

    options.check_outputs(args)
    source = options.pet_options(args)
    frames = (
        read_pet_frames(args.pet, **source) if args.frame is None else [read_pet(args.pet, frame=args.frame, **source)]
    )
    write_suv(frames, args.output, args.kind, args.overwrite)
    header = frames[0].header
    if args.json:
        findings = [asdict(finding) for finding in header.all_findings()]
        summary = {"output": str(args.output), "units": args.kind, "frames": len(frames), "findings": findings}
        print(json.dumps(summary | {"provenance": header.provenance()}, indent=2))
    else:
        print(f"Wrote {args.output}", *(f"! {finding.text}" for finding in header.all_findings()), sep="\n")
