import base64
import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from petquant import api
from petquant.imaging.grid import Grid
from petquant.reports.html import to_html
from petquant.reports.projection import projection_png
from support.images import block, suv_pet

NAMES = ["=1+1", "<script>alert(1)</script>", 'Läsion, "left" $\\x$']


@pytest.fixture
def result():
    pet = suv_pet(np.random.default_rng(0).uniform(1, 3, (12, 12, 12)))
    return api.measure(pet, [block(pet, (i, i + 3), (2, 6), (2, 6), name=name) for i, name in enumerate(NAMES)])


def test_json_opens_whole(result, tmp_path):
    api.save_result(result, tmp_path / "r.json")
    assert api.load_result(tmp_path / "r.json") == result


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": "petquant-result", "format_version": 99}', "newer PETQuant"),
        ('{"format": "petquant-result", "format_version": 1}', "damaged"),
        ('{"format": "petquant-res', "damaged"),
        ("{}", "not a petquant-result"),
    ],
)
def test_other_json_is_refused(tmp_path, text, cause):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(api.InputError, match=cause):
        api.load_result(tmp_path / "r.json")


def test_csv_keeps_numbers_exact_and_text_inert(result, tmp_path):
    api.save_result(result, tmp_path / "r.CSV")
    with (tmp_path / "r.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["'=1+1", *NAMES[1:]]
    assert [float(row["suv_mean"]) for row in rows] == [row["suv_mean"] for row in result["segments"]]


def test_html_is_self_contained_and_keeps_text_as_text(result):
    page = to_html([result])
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in page
    assert all(source.startswith("data:image/") for source in re.findall(r'(?:src|href)="([^"]*)"', page))
    pictures = [Image.open(io.BytesIO(base64.b64decode(png))) for png in re.findall(r'image/png;base64,([^"]*)', page)]
    assert len(pictures) == 2
    assert "not a medical device" in page


def test_html_has_its_plot(result):
    pytest.importorskip("matplotlib", reason="Slicer does not bundle Matplotlib; reports then leave out their plots")
    (svg,) = re.findall(r'svg\+xml;base64,([^"]*)', to_html([result]))
    assert b"SUV-volume histogram" in base64.b64decode(svg)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_projection_is_upright_for_any_storage_order(order, sign):
    grid = Grid.from_axes((30, 30, 30), np.full(3, -58.0 * sign), 4 * sign * np.eye(3)[list(order)])
    pet = replace(suv_pet(np.zeros(grid.shape)), grid=grid)
    right_front_top = api.Ellipsoid((-30, -30, 30), 20, colour="#ff0000")
    spot = right_front_top.on(grid)
    pet.array[spot.box][spot.inside] = 9
    for through in (0, 1):
        picture = np.array(Image.open(io.BytesIO(projection_png(api.measure(pet, right_front_top).view, through))))
        for marked in (picture.sum(axis=2) == 0, (picture == (255, 0, 0)).all(axis=2)):
            assert np.argwhere(marked).mean(axis=0) / picture.shape[:2] == pytest.approx([0.25, 0.25], abs=0.01)


def test_a_failed_save_leaves_the_old_file(result, tmp_path):
    (tmp_path / "r.csv").write_text("mine")
    with pytest.raises(api.InputError, match="already exists"):
        api.save_result(result, tmp_path / "r.csv")
    with pytest.raises(UnicodeError):
        api.save_result(replace(result, analysis="\ud800"), tmp_path / "r.csv", overwrite=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r.csv", "mine")]
