"""Options and output that the commands share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from petquant.errors import InputError, naming
from petquant.imaging.decay import HALF_LIVES_S
from petquant.imaging.units import PET_UNITS, SUV_KINDS

if TYPE_CHECKING:
    from argparse import _SubParsersAction

    from petquant.imaging.pet import Pet
    from petquant.result import Result

    Commands = _SubParsersAction[ArgumentParser]

MASK_HELP = "a label map, .seg.nrrd, DICOM SEG or RTSTRUCT"
_NEW_FILES = ("output", "dicom", "save", "save_mask", "corrected_suv", "structures")  # options that name one


def add_command(commands: Commands, name: str, summary: str, run: Callable[[Namespace], None]) -> ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--overwrite", action="store_true", help="replace output files that exist")
    parser.add_argument("--progress", action="store_true", help="report progress even when not in a terminal")
    return parser


def check_outputs(args: Namespace) -> None:
    """Before any work is done. Even --overwrite must not let an output replace an input, or another output."""
    from petquant.files import require_free

    named = Counter(path.resolve() for path in _paths(list(vars(args).values())))
    new = _paths([getattr(args, name, None) for name in _NEW_FILES])
    for path in (*new, *_paths(getattr(args, "add_to", None))):
        if named[path.resolve()] > 1:
            raise InputError(f"{path} is named for two purposes. Each output needs a file of its own.")
    for path in new:
        require_free(path, args.overwrite)


def _paths(value: object) -> list[Path]:
    if isinstance(value, list):
        return [path for item in value for path in _paths(item)]
    return [value] if isinstance(value, Path) else []


def print_result(result: Result, args: Namespace, advice: str = "") -> None:
    from petquant.reports.text import to_text

    print(result.to_json() if args.json else f"{to_text(result)}\n\n{advice}".rstrip())


class Images(NamedTuple):
    """The images that a command measures, to which its DICOM results refer."""

    needed: Sequence[Path | None]  # which must be DICOM
    others: Sequence[Path | None] = ()  # which get a SEG if they are

    def check(self, report: Path, overwrite: bool) -> None:
        from petquant.reports.dicom.export import check_dicom_export

        check_dicom_export(report, filter(None, self.needed), overwrite)

    def export(self, result: Result, report: Path, overwrite: bool) -> list[Path]:
        from petquant.reports.dicom.export import save_dicom

        return save_dicom(result, report, filter(None, [*self.needed, *self.others]), overwrite)


def the_pet(args: Namespace) -> Images:
    return Images([args.pet])


def add_analysis(
    commands: Commands,
    name: str,
    summary: str,
    analyse: Callable[[Namespace], Result],
    images: Callable[[Namespace], Images] | None = None,
) -> ArgumentParser:
    """A command that prints its result and saves it where asked. With `images`, it also exports DICOM."""

    def run(args: Namespace) -> None:
        from petquant.reports.export import check_result_name, save_result

        args.output = list(dict.fromkeys(args.output))
        for path in args.output:
            check_result_name(path)
        if images and args.dicom:
            images(args).check(args.dicom, args.overwrite)
        check_outputs(args)
        result = _analyse(args)
        for path in args.output:
            save_result(result, path, args.overwrite)
        if images and args.dicom:
            images(args).export(result, args.dicom, args.overwrite)
        print_result(result, args)

    parser = add_command(commands, name, summary, run)
    parser.set_defaults(handler=analyse, analyse=_analyse, images=images)  # batch runs call the last two
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="save as .html, .csv or .json; repeatable",
    )
    if images:
        parser.add_argument(
            "--dicom", type=Path, metavar="FILE.dcm", help="save a DICOM report, and the VOIs as FILE-seg.dcm"
        )
        parser.add_argument(
            "--extravasation", type=Path, metavar="FILE.json", help="this scan's, to be mentioned if it is 5%% or more"
        )
    return parser


def _analyse(args: Namespace) -> Result:
    if not getattr(args, "extravasation", None):
        return args.handler(args)
    from petquant.analyses.extravasation.note import note_extravasation
    from petquant.reports.export import load_result

    extravasation, result = load_result(args.extravasation), args.handler(args)
    with naming(args.extravasation):
        return note_extravasation(result, extravasation)


def add_kind(parser: ArgumentParser) -> None:
    parser.add_argument("--kind", choices=list(map(str, SUV_KINDS)), default="suv", help="default: suv, by body weight")


def add_pet(
    parser: ArgumentParser,
    metavar: str = "PET",
    help: str = "a DICOM folder or file, or an image file with --units",
    required: bool = True,
) -> None:
    parser.add_argument("pet", type=Path, nargs=None if required else "?", metavar=metavar, help=help)
    group = parser.add_argument_group("PET input")
    group.add_argument("--units", type=str.lower, choices=list(map(str, PET_UNITS)), help="what an image file holds")
    group.add_argument("--series", help="number, description or UID, if the folder holds several")
    group.add_argument("--frame", type=int, help="frame of a dynamic series, from 1")
    group = parser.add_argument_group("SUV inputs, to supply or correct")
    group.add_argument("--weight-kg", type=float)
    group.add_argument("--height-cm", type=float)
    group.add_argument("--sex", type=str.upper, choices=["M", "F", "O"])
    group.add_argument("--dose-mbq", type=float, help="at injection")
    group.add_argument("--injection-time", metavar="TIME", help="10:35, or '2025-01-31 10:35'")
    group.add_argument("--uptake-min", type=float, help="from injection to the start of the scan")
    decay = group.add_mutually_exclusive_group()
    decay.add_argument("--half-life-s", type=float)
    decay.add_argument("--nuclide", type=str.capitalize, choices=list(HALF_LIVES_S), help="sets the half-life")


def pet_options(args: Namespace) -> dict[str, Any]:
    """Keyword arguments for `read_pet`, less the frame."""
    from petquant.dates import parse_injection_time
    from petquant.imaging.suv_inputs import Overrides

    overrides = Overrides(
        weight_kg=args.weight_kg,
        height_cm=args.height_cm,
        sex=args.sex,
        dose_mbq=args.dose_mbq,
        half_life_s=HALF_LIVES_S.get(args.nuclide, args.half_life_s),
        uptake_min=args.uptake_min,
        injection_time=parse_injection_time(args.injection_time) if args.injection_time else None,
    )
    return {"units": args.units, "series": args.series, "overrides": overrides}


def read_given_pet(args: Namespace) -> Pet:
    from petquant.imaging.pet_io import read_pet

    return read_pet(args.pet, frame=args.frame, **pet_options(args))
