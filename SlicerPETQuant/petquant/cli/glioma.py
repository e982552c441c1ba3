"""`petquant glioma`"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from petquant.cli import options
from petquant.cli.cohort import add_cohort, cohort_options
from petquant.cli.workers import add_workers
from petquant.errors import InputError, naming

if TYPE_CHECKING:
    from petquant.api.glioma import DynamicPet, Study
    from petquant.result import Result

_IMAGES = {"t2": "T2-FLAIR, on which the VOIs are drawn", "t1": "contrast T1", "adc": "ADC map", "ct": "CT"}
_PET_HELP = "FET PET: DICOM, or NIfTI with a BIDS sidecar"


def register(commands: options.Commands) -> None:
    group = commands.add_parser("glioma", help="dynamic FET PET and MRI to a grade")
    steps = group.add_subparsers(required=True, metavar="STEP")
    _add_measure(
        options.add_analysis(
            steps, "measure", "one patient's FET measures, features and grade", measure, _measured_images
        )
    )
    _add_train(options.add_analysis(steps, "train", "train and validate a grading model on a cohort", train))

    rigid = options.add_analysis(steps, "register", "register image files of one head rigidly", register_images)
    rigid.add_argument("fixed", type=Path, metavar="T2")
    rigid.add_argument("moving", type=Path, nargs="+", metavar="IMAGE", help="an MRI, a CT or a summed PET")

    motion = options.add_analysis(steps, "motion", "correct a dynamic PET for head motion", correct_motion)
    _add_pet(motion, required=True)
    motion.add_argument("--save", type=Path, required=True, metavar="FILE", help="a 4D SUV image, with its sidecar")


def _add_pet(parser: ArgumentParser, required: bool) -> None:
    options.add_pet(parser, help=_PET_HELP, required=required)
    parser.add_argument("--schedule", metavar="FRAMES", help="for a 4D image without a sidecar: '5x1min, 7x5min'")


def _add_measure(parser: ArgumentParser) -> None:
    _add_pet(parser, required=False)
    images = parser.add_argument_group("other images: DICOM folders or image files")
    for key, summary in _IMAGES.items():
        images.add_argument(f"--{key}", type=Path, metavar="IMAGE", help=summary)
        images.add_argument(f"--{key}-series", metavar="SERIES", help="if its folder holds several")
    images.add_argument("--aligned", action="store_true", help="register nothing: the images already lie on the T2")
    for key in ("pet", "t1", "adc", "ct"):
        images.add_argument(
            f"--{key}-transform", type=Path, metavar="FILE", help="from Slicer, in place of registering"
        )
    images.add_argument("--motion-correction", action="store_true", help="frame to frame")
    vois = parser.add_argument_group("VOIs")
    vois.add_argument("--tumour", "--tumor", type=Path, required=True, metavar="MASK", help=options.MASK_HELP)
    vois.add_argument("--reference", type=Path, metavar="MASK", help="healthy brain; default: the tumour, mirrored")
    for role in ("tumour", "reference"):
        vois.add_argument(f"--{role}-segment", metavar="NAME", help="its segment or label, if the file has several")
    vois.add_argument("--grow", action="store_true", help="take the tumour MASK as a seed, and grow it on the PET")
    vois.add_argument("--threshold-ratio", type=float, default=1.6, metavar="X", help="default: 1.6")
    parser.add_argument("--model", type=Path, metavar="FILE", help="grade with a model from 'glioma train'")
    cohort = parser.add_argument_group("collecting a cohort")
    cohort.add_argument("--add-to", type=Path, metavar="TABLE", help="add the features as a row of this CSV file")
    cohort.add_argument("--grade", default="", help="by histology: 1 to 4, low or high")
    cohort.add_argument("--case", default="", metavar="NAME", help="default: a digest of the features")


def _add_train(parser: ArgumentParser) -> None:
    add_cohort(parser)
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the model, for 'glioma measure --model'")
    parser.add_argument("--task", choices=["low-high", "grades"], help="default: low (WHO 1 and 2) against high")
    search = parser.add_argument_group("the search")
    search.add_argument("--full", action="store_true", help="the paper's protocol: single features and both scalings")
    search.add_argument("--scaling", choices=["variance", "range"], default="variance")
    search.add_argument(
        "--classifiers", nargs="+", metavar="NAME", help="default: lda bayes knn svm-rbf svm-poly adaboost perceptron"
    )
    add_workers(search)
    validation = parser.add_argument_group("validation")
    validation.add_argument("--folds", type=int, metavar="K", help="stratified folds in place of leave-one-out")
    validation.add_argument("--repeats", type=int, default=1, metavar="N", help="of the folds")
    validation.add_argument("--permutations", type=int, metavar="N", help="for the test against chance; default: 19")
    validation.add_argument("--seed", type=int, default=0)


def measure(args: Namespace) -> Result:
    from petquant import api
    from petquant.api import glioma

    if (args.grade or args.case) and not args.add_to:
        raise InputError("--grade and --case go into the cohort table. Name that with --add-to.")
    settings, model = glioma.GliomaSettings(args.threshold_ratio), args.model and glioma.load_model(args.model)
    tumour = api.read_mask(args.tumour, args.tumour_segment)
    reference = args.reference and api.read_mask(args.reference, args.reference_segment)
    study = _study(args)
    with naming(args.tumour):
        if args.grow:
            tumour = glioma.grow_tumour(study, tumour, reference, settings)
        result = glioma.measure_glioma(study, tumour, reference, model, settings)
    if args.add_to:
        glioma.add_case(args.add_to, result, args.grade, args.case)
    return result


def train(args: Namespace) -> Result:
    from petquant.api import glioma

    names = ("task", "full", "scaling", "classifiers", "folds", "repeats", "permutations", "seed")
    settings = glioma.TrainingSettings(
        **{name: getattr(args, name) for name in names if getattr(args, name) is not None}
    )
    cohort = glioma.read_cohort(args.table, **cohort_options(args))
    workers = glioma.dask_cluster(args.scheduler) if args.scheduler else glioma.local_processes(args.workers)
    with workers as executor, naming(args.table):
        model, result = glioma.train(cohort, settings, executor)
    if args.save:
        glioma.save_model(model, args.save, args.overwrite)
    return result


def register_images(args: Namespace) -> Result:
    from petquant.imaging.head import Head
    from petquant.imaging.registration import register as register_rigidly
    from petquant.imaging.volume_io import read_mr
    from petquant.progress import tracked
    from petquant.result import Column, Result, Table, Value

    fixed = Head(read_mr(args.fixed))
    with naming(args.fixed):
        fixed.require()
    found = [register_rigidly(fixed, Head(read_mr(path))) for path in tracked(args.moving, "Registering")]
    rows: list[dict[str, Value]] = [
        {"image": number, "problem": each.problem, "matrix": " ".join(f"{x:.9g}" for x in each.matrix.ravel())}
        for number, each in enumerate(found, 1)
    ]
    columns = [
        Column("image", "Image"),
        Column("problem", "Failed, as"),
        Column("matrix", "To the T2, in LPS, by rows"),
    ]
    good = sum(not each.problem for each in found)
    return Result(
        "glioma-registration",
        "Rigid registration",
        f"{good} of {len(found)} images registered",
        "neutral" if good == len(found) else "alert",
        tables=[Table("registrations", "Registrations", columns, rows)],
    )


def correct_motion(args: Namespace) -> Result:
    from petquant import api
    from petquant.api import glioma

    scan = _read_pet(args)
    with naming(args.pet):
        corrected = glioma.correct_motion(scan)
    api.write_suv(corrected.frames, args.save, overwrite=args.overwrite)
    done, *failures = corrected.header.findings[len(scan.header.findings) :]
    return api.Result("glioma-motion", "Motion correction", done.text, findings=failures)


def _measured_images(args: Namespace) -> options.Images:
    return options.Images([args.pet or args.t2], [getattr(args, key) for key in _IMAGES])


def _read_pet(args: Namespace) -> DynamicPet:
    from petquant.api import glioma

    if args.frame is not None:
        raise InputError("All frames are used here. Leave out --frame.")
    return glioma.read_dynamic_pet(args.pet, schedule=args.schedule, **options.pet_options(args))


def _study(args: Namespace) -> Study:
    from petquant import api
    from petquant.api import glioma

    given = vars(args)
    images = {
        key: (api.read_ct if key == "ct" else api.read_mr)(given[key], series=given[f"{key}_series"])
        for key in _IMAGES
        if given[key]
    }
    pet = _read_pet(args) if args.pet else None
    if pet and args.motion_correction:
        with naming(args.pet):
            pet = glioma.correct_motion(pet)
    moving = ("pet", "t1", "adc", "ct")
    placed = {key: glioma.AS_IT_LIES for key in moving if args.aligned and args.t2 and given[key]}
    placed |= {key: glioma.read_registration(path) for key in moving if (path := given[f"{key}_transform"])}
    return glioma.register_study(pet=pet, placed=placed, **images)
