"""From lesions to a cohort's table, to a saved model, and back to a new lesion."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("numba")
pytest.importorskip("sklearn")

from petquant import api
from petquant.api import radiomics
from petquant.phantoms import lesions
from petquant.stats.factors.estimators import factor_classifier
from support import ROOT, codes
from support.images import save, save_region
from support.lesions import collect_cohort, read_columns, write_columns

QUICK = radiomics.ModelSettings(shuffles=0)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return collect_cohort(tmp_path_factory.mktemp("cohort") / "cohort.csv", 10, with_ct=True)


@pytest.fixture(scope="module")
def model(cohort):
    return radiomics.compare_models(radiomics.read_lesions(cohort), QUICK)[0]


@pytest.fixture(scope="module")
def scan():
    return lesions.simulate_lesion(*lesions.CLASSES["avid"], seed=1)


@pytest.fixture(scope="module")
def lesion(scan):
    return radiomics.analyse_lesion(scan.pet, scan.truth, scan.ct)


def shares(result):
    return [row["probability"] for row in result["probabilities"]]


def test_ct_is_measured_in_the_pets_outline_or_its_own(scan, lesion):
    assert lesion["features"]["ct_original_firstorder_Median"] == pytest.approx(lesions.LESION_HU, abs=3)
    assert lesion["ct_extraction"] == "HU / bin width 25 / resampled to 1.5 mm"
    beside = radiomics.analyse_lesion(scan.pet, scan.truth, scan.ct, api.Ellipsoid((50, 0, 0), 30))
    assert beside["features"]["ct_original_firstorder_Median"] == pytest.approx(lesions.TISSUE_HU, abs=3)
    with pytest.raises(api.InputError, match="another lesion"):
        radiomics.analyse_lesion(scan.pet, scan.truth, scan.ct, api.Ellipsoid((60, 0, 0), 20))
    with pytest.raises(api.InputError, match="Hounsfield"):
        radiomics.analyse_lesion(scan.pet, scan.truth, replace(scan.ct, array=scan.ct.array + 1024))
    pet = replace(scan.pet, header=replace(scan.pet.header, frame_of_reference="1.2"))
    with pytest.raises(api.InputError, match="frames of reference"):
        radiomics.analyse_lesion(pet, scan.truth, replace(scan.ct, frame_of_reference="1.3"))


def test_a_saved_model_gives_the_pipelines_probabilities(cohort, model, lesion, tmp_path):
    radiomics.save_model(model, tmp_path / "model.json")
    result = radiomics.classify_lesion(radiomics.load_model(tmp_path / "model.json"), lesion)
    table = radiomics.read_lesions(cohort)
    pipeline = factor_classifier(2).fit(table.columns_of(table.main_image), table.labels)
    values = {**lesion["features"], "tlg": lesion["tlg"]}
    assert shares(result) == pytest.approx(pipeline.predict_proba([[values[name] for name in table.main_image]])[0])
    assert result["predicted_class"] == "avid"
    radiomics.add_lesion(tmp_path / "new.csv", lesion)
    (row,) = radiomics.classify_table(model, tmp_path / "new.csv")["lesions"]
    assert [row[f"p_{name}"] for name in model.classes] == pytest.approx(shares(result), abs=1e-12)


def test_other_settings_are_refused(model, scan, cohort, tmp_path):
    for settings in (radiomics.FeatureSettings(0.25), radiomics.FeatureSettings(0.5, 2)):
        other = radiomics.extract_features(scan.pet, scan.truth, settings)
        with pytest.raises(api.InputError, match=r"other settings.*than the model's"):
            radiomics.classify_lesion(model, other)
        with pytest.raises(api.InputError, match=r"other settings.*than the table's"):
            radiomics.add_lesion(cohort, other)
    with pytest.raises(api.InputError, match="other settings"):
        radiomics.classify_lesion(model, radiomics.extract_features(scan.ct, scan.truth, radiomics.PET_PRESET))
    columns = read_columns(cohort)
    unstated = write_columns(tmp_path / "t.csv", {name: own for name, own in columns.items() if name != "extraction"})
    with pytest.raises(api.InputError, match="not stated"):
        radiomics.classify_table(model, unstated)
    gap = write_columns(tmp_path / "t.csv", columns | {"extraction": ["", *columns["extraction"][1:]]})
    with pytest.raises(api.InputError, match="row 2"):
        radiomics.classify_table(model, gap)


def test_a_model_asks_for_its_ct_and_clinical_variables(cohort, scan, lesion, tmp_path):
    path = write_columns(tmp_path / "t.csv", read_columns(cohort) | {"Adrenergic": ["yes", "no"] * 15})
    table = radiomics.read_lesions(path, clinical=["adrenergic"])
    model, _ = radiomics.compare_models(table, replace(QUICK, use="petct_factors_clinical"))
    with pytest.raises(api.InputError, match="needs the CT"):
        radiomics.classify_lesion(model, radiomics.analyse_lesion(scan.pet, scan.truth))
    with pytest.raises(api.InputError, match="needs Adrenergic"):
        radiomics.classify_lesion(model, lesion)
    yes, one, no = (shares(radiomics.classify_lesion(model, lesion, {"adrenergic": said})) for said in ("Yes", 1, "no"))
    assert yes == one != no


def test_small_and_strange_lesions(cohort, model, scan, tmp_path):
    small = radiomics.analyse_lesion(scan.pet, api.Ellipsoid((0, 0, 0), 13), scan.ct)
    with pytest.raises(api.InputError, match="needs 64"):
        radiomics.classify_lesion(model, small)
    path = shutil.copy(cohort, tmp_path)
    radiomics.add_lesion(path, small, "avid")
    table = radiomics.read_lesions(path)
    assert (len(table.labels), codes(table)[0]) == (30, "small-lesions")
    assert radiomics.classify_table(model, path)["lesions"][-1]["predicted_class"] is None
    huge = lesions.simulate_lesion(60, 80, 0.3)
    assert "outside-cohort" in codes(radiomics.classify_lesion(model, radiomics.analyse_lesion(huge.pet, huge.truth)))


def test_collecting(lesion, scan, tmp_path):
    path, second = tmp_path / "cohort.csv", radiomics.analyse_lesion(scan.pet, api.Ellipsoid((0, 0, 0), 30))
    assert radiomics.add_lesion(path, lesion, "a") == "case-001"
    before = path.read_bytes()
    with pytest.raises(api.InputError, match="this lesion is already in row 2"):
        radiomics.add_lesion(path, lesion)
    with pytest.raises(api.InputError, match="already has the case"):
        radiomics.add_lesion(path, second, case="Case-001")
    with pytest.raises(api.InputError, match="formula"):
        radiomics.add_lesion(path, second, "=1+1")
    radiomics.add_lesion(path, second, "b")
    assert path.read_bytes().startswith(before)
    columns = read_columns(path)
    assert columns["patient"][0] == columns["patient"][1]
    assert sum(name.startswith("original_") for name in columns) == 105
    assert "original_glcm_MCC" not in columns


def test_command_line(cli, model, scan, tmp_path):
    pet, ct = (
        save(scan.pet.array, scan.pet.grid, tmp_path / "p.nrrd"),
        save(scan.ct.array, scan.ct.grid, tmp_path / "c.nrrd"),
    )
    radiomics.save_model(model, tmp_path / "model.json")
    start, mask = ["radiomics", "lesion", pet, "--units", "suv", "--ct", ct], tmp_path / "lesion.nrrd"
    boxed = cli.json(
        *start, "--box", -40, -40, -40, 40, 40, 40, "--save-mask", mask, "--model", tmp_path / "model.json"
    )
    assert boxed["predicted_class"] == "avid"
    around = save_region(api.Ellipsoid((0, 0, 0), 70), scan.pet.grid, tmp_path / "around.nrrd")
    for where in (["--at", 3, -3, 0], ["--mask", mask], ["--within", around]):
        assert cli.json(*start, *where)["features"] == boxed["features"]
    assert "already exists" in cli.refusal(*start, "--at", 0, 0, 0, "--save-mask", mask)
    assert "opposite corners" in cli.refusal(*start, "--box", 0, 0, 0, 0, 9, 9)
    cli.text("radiomics", "extract", pet, mask, "--units", "suv", "-o", tmp_path / "one.csv")
    (row,) = cli.json("radiomics", "predict", tmp_path / "model.json", tmp_path / "one.csv")["lesions"]
    assert row["p_avid"] == pytest.approx(boxed["probabilities"][0]["probability"])


@pytest.mark.parametrize("damage", [{"coefficients": [[0, 1]]}, {"classes": ["a"]}, {"projection": None}])
def test_damaged_models_are_refused(model, tmp_path, damage):
    (path := tmp_path / "model.json").write_text(json.dumps(json.loads(model.to_json()) | damage))
    with pytest.raises(api.InputError, match=r"model\.json: .* damaged"):
        radiomics.load_model(path)


def test_version_1_model_and_table(lesion, tmp_path):
    """Both are of simulated lesions. The model's numbers are applied here as the docs describe them."""
    stored = ROOT / "Testing" / "stored" / "v1"
    plain, values = (
        json.loads((stored / "radiomics-model.json").read_text()),
        {**lesion["features"], "tlg": lesion["tlg"]},
    )
    parts = plain["projection"]
    z = (np.array([values[name] for name in parts["names"]]) - parts["mean"]) / parts["scale"]
    odds = np.exp(np.r_[1, z @ parts["weights"]] @ plain["coefficients"])
    result = radiomics.classify_lesion(radiomics.load_model(stored / "radiomics-model.json"), lesion)
    assert (result["predicted_class"], shares(result)) == ("avid", pytest.approx(odds / odds.sum()))
    table = shutil.copy(stored / "radiomics-cohort.csv", tmp_path)
    assert (
        radiomics.add_lesion(table, radiomics.analyse_lesion(lesion.view.pet, lesion.view.vois[0].region)) == "case-004"
    )
    assert radiomics.read_lesions(table).labels.tolist() == list(lesions.CLASSES)
