"""`petquant radiomics`"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import options
from petquant.cli.cohort import add_cohort, add_columns, cohort_options
from petquant.errors import InputError, naming

if TYPE_CHECKING:
    from petquant.imaging.pet import Pet
    from petquant.imaging.volume import Volume
    from petquant.result import Result

_SHELL = {
    "peak_diameter_mm": "of the SUVpeak sphere; default: 12",
    "core_percent_of_max": "the contour that the shell's distance counts from; default: 70",
    "shell_distance_mm": "default: 25",
    "highest_suv": "shell voxels above it are left out; default: 4",
    "body_suv": "shell voxels under it are outside the body; default: 0.1",
}


def register(commands: options.Commands) -> None:
    group = commands.add_parser("radiomics", help="a lesion's radiomic features, and a cohort's factor model")
    steps = group.add_subparsers(required=True, metavar="STEP")
    _register_lesion(
        options.add_analysis(steps, "lesion", "outline a lesion, and measure it as the paper does", lesion, _pet_and_ct)
    )
    _register_extract(
        options.add_analysis(steps, "extract", "the features of a VOI on any image", extract, options.the_pet)
    )
    _register_model(options.add_analysis(steps, "model", "cross-validate and fit a cohort's models", model))
    parser = options.add_analysis(steps, "predict", "class probabilities for a table of new lesions", predict)
    parser.add_argument("model", type=Path, metavar="MODEL", help="from `radiomics model --save`")
    parser.add_argument("table", type=Path, metavar="TABLE", help="CSV, TSV or xlsx, with one row a lesion")


def _register_lesion(parser: ArgumentParser) -> None:
    options.add_pet(parser)
    group = parser.add_argument_group("the lesion; points are in LPS mm")
    where = group.add_mutually_exclusive_group(required=True)
    where.add_argument("--at", type=float, nargs=3, metavar=("L", "P", "S"), help="a point in it")
    where.add_argument("--box", type=float, nargs=6, metavar=("L", "P", "S") * 2, help="two opposite corners")
    where.add_argument("--within", type=Path, metavar="MASK", help="a generous VOI round it")
    where.add_argument("--mask", type=Path, metavar="MASK", help=f"its outline, used as it is: {options.MASK_HELP}")
    group.add_argument("--segment", metavar="NAME", help="the segment or label, if MASK has several")
    group.add_argument("--save-mask", type=Path, metavar="FILE", help="write the outline as a label map")
    group = parser.add_argument_group("the threshold, T = B + f (P - B)")
    group.add_argument("--percent", type=float, default=41, help="f; default: 41")
    group.add_argument("--of-sum", action="store_true", help="use T = f (P + B)")
    group.add_argument("--background", type=Path, metavar="MASK", help="take B from this VOI, not from the shell")
    group.add_argument("--background-segment", metavar="NAME")
    for name, summary in _SHELL.items():
        group.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="X", help=summary)
    group = parser.add_argument_group("CT")
    group.add_argument("--ct", type=Path, help="a DICOM folder or an image file")
    group.add_argument("--ct-series", metavar="SERIES")
    group.add_argument("--ct-mask", type=Path, metavar="MASK", help="default: the PET's outline")
    group.add_argument("--ct-segment", metavar="NAME")
    _add_uses(parser)


def _register_extract(parser: ArgumentParser) -> None:
    options.add_pet(parser, "IMAGE", "PET, CT or MR: a DICOM folder or file, or an image file")
    parser.add_argument("mask", type=Path, metavar="MASK", help=options.MASK_HELP)
    parser.add_argument("--segment", metavar="NAME", help="the segment or label, if MASK has several")
    group = parser.add_argument_group("settings; without any, a PET or a DICOM CT gets its preset")
    group.add_argument(
        "--preset", type=str.lower, choices=["pet", "ct"], help="the paper's; it also says what IMAGE is"
    )
    group.add_argument("--bin-width", type=float, metavar="W", help="in SUV for a PET, and otherwise in stored values")
    group.add_argument("--resample-mm", type=float, metavar="MM", help="to cubic voxels; 0 for none")
    group.add_argument("--params", type=Path, metavar="FILE", help="a PyRadiomics parameter file, run by PyRadiomics")
    _add_uses(parser)


def _add_uses(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("collecting a cohort")
    group.add_argument("--add-to", type=Path, metavar="TABLE", help="add a row to this CSV file, which may be new")
    group.add_argument("--class", dest="label", default="", metavar="NAME", help="for the column label")
    group.add_argument("--case", default="", metavar="CODE", help="default: case-001 and so on")
    group.add_argument("--patient", default="", metavar="CODE", help="default: one code for the lesions of one PET")
    group = parser.add_argument_group("classifying")
    group.add_argument("--model", type=Path, metavar="FILE", help="from `radiomics model --save`")
    group.add_argument("--clinical", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help="for the model")


def _register_model(parser: ArgumentParser) -> None:
    add_cohort(parser)
    group = parser.add_argument_group("the models")
    add_columns(group, "--clinical", "numbers, or yes and no; kept out of the factors")
    group.add_argument("--suvmax", metavar="COLUMN", help="default: SUVmax, or the PET's firstorder_Maximum")
    group.add_argument("--factors", type=int, metavar="N", help="default: one for every ten training lesions")
    group.add_argument("--redundancy", type=float, default=0.95, metavar="R", help="Spearman's; default: 0.95")
    group.add_argument("--use", default="factors", metavar="KEY", help="the model to report and save; default: factors")
    group.add_argument("--save", type=Path, metavar="FILE", help="write that model, fitted on every lesion")
    group = parser.add_argument_group("validation")
    folds = group.add_mutually_exclusive_group()
    folds.add_argument("--folds", type=int, default=5, metavar="N", help="default: 5")
    folds.add_argument("--fold-column", metavar="COLUMN", help="each row's fold, as a number")
    group.add_argument("--shuffles", type=int, default=100, metavar="N", help="of the sham experiment; default: 100")
    group.add_argument("--seed", type=int, default=0)


def lesion(args: Namespace) -> Result:
    from petquant import api
    from petquant.api import radiomics
    from petquant.imaging.image_files import check_image_name
    from petquant.imaging.mask_io import write_masks

    if args.save_mask:
        check_image_name(args.save_mask)
    shell = {name: value for name in _SHELL if (value := getattr(args, name)) is not None}
    settings = radiomics.DelineationSettings(args.percent, api.BackgroundSettings(**shell, of_sum=args.of_sum))
    pet = options.read_given_pet(args)
    ct = args.ct and api.read_ct(args.ct, series=args.ct_series)
    ct_lesion = args.ct_mask and api.read_mask(args.ct_mask, args.ct_segment)
    background = args.background and api.read_mask(args.background, args.background_segment)
    drawn = (args.within or args.mask) and api.read_mask(args.within or args.mask, args.segment)
    if args.box and not all(0 < abs(high - low) < 1e4 for low, high in zip(args.box, args.box[3:], strict=False)):
        raise InputError("--box takes two opposite corners, which differ in L, in P and in S.")
    where = drawn or args.at or api.box_region(args.box[:3], args.box[3:])
    with naming(args.pet):
        outline = drawn if args.mask else radiomics.delineate(pet, where, settings, background)
        result = radiomics.analyse_lesion(pet, outline, ct, ct_lesion)
    result = _used(result, args)
    if args.save_mask:
        write_masks([result.views[0].vois[0].region], pet.grid, args.save_mask, args.overwrite)
    return result


def extract(args: Namespace) -> Result:
    from dataclasses import replace

    from petquant.analyses.radiomics.extract import extract_features
    from petquant.analyses.radiomics.parameter_file import ParameterFile
    from petquant.analyses.radiomics.settings import CT_PRESET, PET_PRESET, FeatureSettings
    from petquant.imaging.mask_io import read_mask

    settings = {"pet": PET_PRESET, "ct": CT_PRESET}.get(args.preset)
    if args.params and (args.bin_width, args.resample_mm) != (None, None):
        raise InputError("A parameter file holds all the settings. Leave out --bin-width and --resample-mm.")
    if args.bin_width is not None:
        settings = FeatureSettings(args.bin_width, settings.resample_mm if settings else None)
    if args.resample_mm is not None:
        if settings is None:
            raise InputError("--resample-mm needs --bin-width or --preset.")
        settings = replace(settings, resample_mm=args.resample_mm or None)
    chosen = ParameterFile(args.params) if args.params else settings
    image, region = _read_image(args), read_mask(args.mask, args.segment)
    with naming(f"{args.pet} with {args.mask}"):
        result = extract_features(image, region, chosen)
    return _used(result, args)


def model(args: Namespace) -> Result:
    from petquant.api import radiomics

    settings = radiomics.ModelSettings(args.folds, args.factors, args.redundancy, args.shuffles, args.seed, args.use)
    lesions = radiomics.read_lesions(
        args.table, **cohort_options(args), clinical=args.clinical, suvmax=args.suvmax, fold=args.fold_column
    )
    with naming(args.table):
        fitted, result = radiomics.compare_models(lesions, settings)
    if args.save:
        radiomics.save_model(fitted, args.save, args.overwrite)
    return result


def predict(args: Namespace) -> Result:
    from petquant.analyses.radiomics.model import load_model
    from petquant.analyses.radiomics.prediction import classify_table

    return classify_table(load_model(args.model), args.table)


def _pet_and_ct(args: Namespace) -> options.Images:
    return options.Images([args.pet], [args.ct])


def _read_image(args: Namespace) -> Pet | Volume:
    """A file that does not say what it is, and of which the user says nothing, is measured as it is stored."""
    from petquant import api
    from petquant.imaging.dicom.series import find_series, is_dicom
    from petquant.imaging.pet_record import sidecar_path

    said_of_pet = args.units or args.frame or options.pet_options(args)["overrides"] != api.Overrides()
    modality = {"pet": "PT", "ct": "CT"}.get(args.preset)
    if modality is None and is_dicom(args.pet):
        with naming(args.pet):
            modality = find_series(args.pet, ("PT", "CT", "MR"), args.series)[0].text("Modality")
    if modality == "PT" or (modality is None and (said_of_pet or sidecar_path(args.pet).is_file())):
        return options.read_given_pet(args)
    if said_of_pet:
        raise InputError(f"{args.pet}: --units, --frame and the SUV inputs are for a PET.")
    return (api.read_ct if modality == "CT" else api.read_mr)(args.pet, series=args.series)


def _used(result: Result, args: Namespace) -> Result:
    """Classified, and added to the cohort, where asked."""
    from dataclasses import replace

    from petquant.analyses.radiomics.collection import add_lesion
    from petquant.analyses.radiomics.model import load_model
    from petquant.analyses.radiomics.prediction import classify_lesion, clinical_values

    if (args.clinical and not args.model) or ((args.label or args.case or args.patient) and not args.add_to):
        raise InputError("--clinical needs --model, and --class, --case and --patient need --add-to.")
    if args.model:
        result = classify_lesion(load_model(args.model), result, clinical_values(args.clinical))
    if args.add_to:
        case = add_lesion(args.add_to, result, args.label, args.case, args.patient)
        result = replace(result, headline=f"{result.headline}; added to the cohort{'' if args.case else f' as {case}'}")
    return result
