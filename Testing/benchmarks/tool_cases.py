"""The features that are not one patient's VOIs: each with its simulated files, its command and its Python call."""

import os
from dataclasses import dataclass, replace

import numpy as np

from petquant import api
from petquant.api import batch, bowel, glioma, prostate, radiomics
from petquant.imaging.head import Head
from petquant.imaging.mask_io import write_masks
from petquant.imaging.post_filter import PostFilter
from petquant.imaging.registration import register
from petquant.phantoms import body, detectors, nema, scanners
from petquant.phantoms import bowel as colitis
from petquant.phantoms import glioma as head
from petquant.phantoms.dicom import pet_datasets, write_datasets
from petquant.phantoms.pelvis import simulate_pelvis
from support.bowel import write_dicom
from support.curves import write_curves, write_rows
from support.glioma import write_cohort
from support.images import save
from support.lesions import write_columns

FINER = 10 ** (-1 / 3)  # voxels of this size are ten times as many


@dataclass(frozen=True)
class Tool:
    name: str  # with its usual size
    write: object  # from a folder and the scale, 1 or 10, to its files
    command: str
    call: object  # the same from Python, in that folder, given the scale
    in_a_panels_worker: bool = True

    def arguments(self, scale):
        phantoms = " ".join(phantom_names(scale))
        return self.command.format(phantoms=phantoms, objects=500 * scale).split()


def phantom_names(scale):
    return [f"nema{number}" for number in range(2 * scale)]


def write_scan(folder, scale):
    write_datasets(pet_datasets(body.simulate_scan(12, 3.6 if scale == 1 else 3.6 * FINER).pet), folder / "pet")


def write_recording(folder, scale):
    recorded = detectors.simulate_curves(2000).raw
    time_s = np.arange(0, recorded.time_s[-1], 1 / scale)
    rates = (rate[time_s.astype(int)] for rate in (recorded.injection_cps, recorded.reference_cps))
    write_curves(folder / "curves.csv", api.Curves(time_s, *rates))


def write_calibration_cases(folder, scale):
    cases = detectors.simulate_cohort(24 * scale)
    rows = [[cps, mbq, 900, 60] for cps, mbq in zip(cases.difference_cps, cases.activity_mbq, strict=True)]
    write_rows(folder / "cases.csv", [["difference_cps", "activity_mbq", "dose_mbq", "scan_start_min"], *rows])


def write_survival(folder, scale):
    random = np.random.default_rng(0)
    values = random.lognormal(size=(8, 300 * scale))
    months = random.exponential(60 / values[0] ** 0.3)
    outcome = {"months": months.clip(max=90).round(1), "died": (months < 90).astype(int)}
    write_columns(
        folder / "cohort.csv", outcome | {f"measure_{name}": x for name, x in zip("abcdefgh", values, strict=True)}
    )


def write_readings(folder, scale):
    pelvis = simulate_pelvis()
    api.write_suv(pelvis.pet(), folder / "pet.nii")
    grid = pelvis.ct(2).grid
    for size in range(30, 50):
        write_masks([api.Ellipsoid(pelvis.gland.centre, size)], grid, folder / f"{size}.nii.gz")
    rows = [
        ["pet.nii", *(f"{size}.nii.gz" for size in np.random.default_rng(n).integers(30, 50, 3))]
        for n in range(20 * scale)
    ]
    write_rows(folder / "readers.csv", [["pet", "gland_algorithm", "gland_a", "uptake_a"], *rows])


def write_visits(folder, scale):
    scanner = replace(scanners.SMOOTH, spacing_mm=(4 if scale == 1 else 4 * FINER,) * 3)
    for name, day in (("before", 0), ("after", 90)):
        api.write_suv(colitis.simulate_visit(day, 1 + day / 90, scanner), folder / f"{name}.nii")
    write_masks(colitis.organs(), colitis.simulate_ct().grid, folder / "bowel.seg.nrrd")


def write_scan_list(folder, scale):
    write_visits(folder, 1)
    for number in range(10 * scale):
        for suffix in ("nii", "nii.json"):
            os.link(folder / f"before.{suffix}", folder / f"{number}.{suffix}")
    rows = [[n % 2, f"{n}.nii", "bowel.seg.nrrd", "after.nii", "bowel.seg.nrrd"] for n in range(10 * scale)]
    write_rows(
        folder / "scans.csv", [["colitis", "baseline_pet", "baseline_mask", "follow_up_pet", "follow_up_mask"], *rows]
    )


def write_phantoms(folder, scale):
    for number in range(2 * scale):
        scanner = replace(scanners.SHARP, model=f"No{number}", post_filter=PostFilter(4 + number / 4))
        write_dicom(nema.simulate_phantom(scanner, seed=number), folder / f"nema{number}")


def write_changes(folder, scale):
    truth, changes = colitis.simulate_changes(25 * scale, 75 * scale)
    columns = {f"change_p{percent}": own.round(4) for percent, own in enumerate(changes.T)}
    write_columns(folder / "cohort.csv", {"colitis": truth.astype(int), **columns})


def write_lesions(folder, scale):
    """105 features that share six factors, as radiomic ones do."""
    random, codes = np.random.default_rng(0), np.arange(80 * scale) % 3
    latent = random.normal(size=(len(codes), 6)) + np.eye(3, 6)[codes]
    values = latent @ random.normal(size=(6, 105)) + random.normal(size=(len(codes), 105))
    columns = {"label": np.array(list("abc"))[codes], **{f"f{n}": own.round(6) for n, own in enumerate(values.T)}}
    write_columns(folder / "cohort.csv", columns)


def write_new_lesions(folder, scale):
    write_lesions(folder, 1)
    lesions = radiomics.read_lesions(folder / "cohort.csv")
    radiomics.save_model(
        radiomics.compare_models(lesions, radiomics.ModelSettings(shuffles=0))[0], folder / "model.json"
    )
    write_lesions(folder, scale)


def write_heads(folder, scale):
    for name, pose in (("t2", np.eye(4)), ("t1", head.PET_POSE)):
        image = head.simulate_mri(name, pose, 1.5 if scale == 1 else 1.5 * FINER)
        save(image.array, image.grid, folder / f"{name}.nii")


def write_frames(folder, scale):
    poses = [head.PET_POSE] * 8 + [np.eye(4)]
    api.write_suv(head.simulate_fet(poses=poses, voxel_mm=3 if scale == 1 else 3 * FINER).frames, folder / "pet.nii")


def write_archive(folder, scale):
    pet = body.simulate_scan(voxel_mm=8).pet
    for number in range(5 * scale):
        write_dicom(pet, folder / "archive" / str(number), PatientID=str(number))


def compare_visits(_):
    anatomy = bowel.read_anatomy("bowel.seg.nrrd")
    return bowel.compare_visits([bowel.Visit(api.read_pet(name), anatomy) for name in ("before.nii", "after.nii")])


def choose_filters(scale):
    return bowel.choose_filters([bowel.PhantomScan(bowel.read_phantom(name), 10) for name in phantom_names(scale)])


SHORT_SEARCH = glioma.TrainingSettings(folds=5, permutations=0)
TOOLS = {
    "suv": Tool(
        "DICOM to an SUV file, 4.5 million voxels",
        write_scan,
        "suv pet -o suv.nii --overwrite",
        lambda _: api.write_suv(api.read_pet("pet"), "suv.nii", overwrite=True),
        in_a_panels_worker=False,
    ),
    "detector": Tool(
        "Detector curves, 2,700 samples",
        write_recording,
        "extravasation detector curves.csv --dose-mbq 320 --scan-start-min 60 --decay raw",
        lambda _: api.extravasation_from_detectors(api.read_curves("curves.csv"), api.DetectorSettings(320, 60, "raw")),
        in_a_panels_worker=False,
    ),
    "calibrate": Tool(
        "Site calibration, 24 cases",
        write_calibration_cases,
        "extravasation calibrate cases.csv",
        lambda _: api.calibrate(api.read_cases("cases.csv")),
    ),
    "survival": Tool(
        "Survival, 300 patients and 8 covariates",
        write_survival,
        "prostate survival cohort.csv --time months --event died",
        lambda _: prostate.survival("cohort.csv", "months", "died"),
    ),
    "agreement": Tool(
        "Agreement, 20 cases",
        write_readings,
        "prostate agreement readers.csv",
        lambda _: prostate.agreement("readers.csv"),
    ),
    "compare": Tool(
        "Two bowel visits, 4 mm voxels",
        write_visits,
        "bowel compare --baseline before.nii bowel.seg.nrrd --follow-up after.nii bowel.seg.nrrd",
        compare_visits,
        in_a_panels_worker=False,
    ),
    "refilter": Tool(
        "Refiltering one of them",
        write_visits,
        "bowel refilter before.nii --to 6 --post-filter 8 -o new.nii --overwrite",
        lambda _: api.write_suv(bowel.with_post_filter(api.read_pet("before.nii"), 6, 8), "new.nii", overwrite=True),
        in_a_panels_worker=False,
    ),
    "harmonise": Tool(
        "Harmonisation, 2 scanners", write_phantoms, "bowel harmonise {phantoms} --ratio 10", choose_filters
    ),
    "tabulate": Tool(
        "A table of 10 patients' visits",
        write_scan_list,
        "bowel tabulate scans.csv --label colitis",
        lambda _: bowel.tabulate("scans.csv", "colitis"),
        in_a_panels_worker=False,
    ),
    "percentiles": Tool(
        "The best percentile, 100 patients",
        write_changes,
        "bowel cohort cohort.csv --label colitis",
        lambda _: bowel.analyse_cohort(bowel.read_percentile_table("cohort.csv", "colitis")),
    ),
    "objects": Tool(
        "Reference objects with sweeps, 500 a class",
        lambda *_: None,
        "bowel reference-objects --objects {objects}",
        lambda scale: bowel.reference_study(bowel.StudySettings(objects=500 * scale)),
    ),
    "factors": Tool(
        "Factor model with 100 shuffles, 80 lesions",
        write_lesions,
        "radiomics model cohort.csv --label label",
        lambda _: radiomics.compare_models(radiomics.read_lesions("cohort.csv")),
    ),
    "predict": Tool(
        "Classifying 80 lesions",
        write_new_lesions,
        "radiomics predict model.json cohort.csv",
        lambda _: radiomics.classify_table(radiomics.load_model("model.json"), "cohort.csv"),
        in_a_panels_worker=False,
    ),
    "register": Tool(
        "Registration, 1.5 mm voxels",
        write_heads,
        "glioma register t2.nii t1.nii",
        lambda _: register(Head(api.read_mr("t2.nii")), Head(api.read_mr("t1.nii"))),
    ),
    "motion": Tool(
        "Motion correction, 12 frames of 3 mm voxels",
        write_frames,
        "glioma motion pet.nii --save still.nii --overwrite",
        lambda _: glioma.correct_motion(glioma.read_dynamic_pet("pet.nii")),
    ),
    "train": Tool(
        "Glioma training in 5 folds, 44 patients",
        lambda folder, scale: write_cohort(head.simulate_cohort(44 * scale), folder / "cohort.csv"),
        "glioma train cohort.csv --label grade --id case --folds 5 --permutations 0",
        lambda _: glioma.train(glioma.read_cohort("cohort.csv", "grade", id="case"), SHORT_SEARCH),
    ),
    "manifest": Tool(
        "Drafting a manifest, 5 scans",
        write_archive,
        "manifest archive -o manifest.csv --overwrite",
        lambda _: batch.draft_manifest("archive", "manifest.csv", overwrite=True, progress=None),
    ),
}
