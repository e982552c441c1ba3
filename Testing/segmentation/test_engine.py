"""Resampling, windows and the network against independent implementations; and what `segment` makes of them."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

torch = pytest.importorskip("torch")

from petquant import api
from petquant.imaging.ct import body_extent, check_hounsfield
from petquant.imaging.grid import Grid
from petquant.imaging.image_files import write_image_file
from petquant.imaging.volume import Volume
from petquant.progress import listening
from petquant.segmentation import scorer, store
from petquant.segmentation.engine import predict
from petquant.segmentation.model import Trained
from petquant.segmentation.networks import DeepMedic, PlainUNet, ThreePipes
from petquant.segmentation.organs import NotFound, segment
from petquant.segmentation.prepare import Prepared
from petquant.segmentation.windows import label_by_windows
from support.models import band_model, unet_options

AXIAL = np.eye(3)[::-1]


def body(shape=(40, 40, 40), voxel_mm=3.0):
    """Fat in air."""
    array = np.full(shape, -1000, np.int16)
    array[:, 3:-3, 3:-3] = -100
    return Volume(array, Grid.from_axes(shape, (5, -20, 300), voxel_mm * AXIAL), api.Units.HU)


def turned(ct, order, flips):
    """The same patient, stored another way."""
    array = np.flip(ct.array, [axis for axis in range(3) if flips[axis]]).transpose(order)
    origin = ct.grid.to_points(np.multiply(flips, np.subtract(ct.grid.shape, 1)))
    steps = (ct.grid.steps * np.where(flips, -1, 1)[:, None])[list(order)]
    return Volume(array, Grid.from_axes(array.shape, origin, steps), ct.units)


ORIENTATIONS = {"order": st.permutations(range(3)), "flips": st.tuples(*[st.booleans()] * 3)}


@given(
    spacing=st.tuples(*[st.floats(1.6, 4.7)] * 3),
    style=st.sampled_from([("linear-corners", 1, False), ("linear", 1, True), ("nnunet", 3, True)]),
    **ORIENTATIONS,
)
def test_resampling_is_scipys_zoom_in_any_orientation(spacing, style, order, flips):
    array = np.random.default_rng(0).normal(0, 100, (9, 12, 17))
    ct = Volume(array, Grid.from_axes(array.shape, (1, 2, 3), AXIAL * np.array(spacing)[:, None]), api.Units.HU)
    prepared = Prepared(turned(ct, order, flips), band_model({"colon": (0, 1)}, resampling=style[0]).model)
    zoom = np.divide(prepared.grid.shape, array.shape)
    assert np.abs(prepared.grid.shape - np.multiply(array.shape, spacing) / 3).max() <= 0.5 + 1e-9
    expected = ndimage.zoom(array, zoom, order=style[1], mode="nearest", grid_mode=style[2])
    np.testing.assert_allclose(prepared.hounsfield(prepared.grid.whole), expected, atol=2e-3)
    part = (slice(1, 4), slice(2, 5), slice(3, 8))
    np.testing.assert_allclose(prepared.hounsfield(part), expected[part], atol=2e-3)


@given(resampling=st.sampled_from(["linear-corners", "linear"]), **ORIENTATIONS)
def test_each_resampled_voxel_lies_where_its_value_came_from(resampling, order, flips):
    grid = Grid.from_axes((9, 30, 40), (7, -3, 50), AXIAL * [[2.5], [0.9], [0.9]])
    ramp = grid.to_points(np.moveaxis(np.indices(grid.shape), 0, -1)) @ (1, 10, 100)
    model = band_model({"colon": (0, 1)}, axes="SAR", resampling=resampling).model
    prepared = Prepared(turned(Volume(ramp, grid, api.Units.HU), order, flips), model)
    points = prepared.grid.to_points(np.moveaxis(np.indices(prepared.grid.shape), 0, -1))
    np.testing.assert_allclose(prepared.hounsfield(prepared.grid.whole), points @ (1, 10, 100), atol=0.01)
    np.testing.assert_array_equal(np.sign(prepared.grid.steps.round(6)), [[0, 0, 1], [0, -1, 0], [-1, 0, 0]])


def test_windows_are_blended_as_monai_blends_them():
    from monai.inferers import sliding_window_inference

    image = np.random.default_rng(1).normal(size=(27, 15, 21)).astype(np.float32)
    pattern = np.random.default_rng(2).normal(size=(3, 12, 12, 12)).astype(np.float32)

    def score(patch):  # depends on the place in the window, so that every weight matters
        return pattern * patch + pattern[::-1]

    bell = np.exp(-0.5 * ((np.arange(12) - 6) / 1.5) ** 2)
    weights = torch.tensor(np.einsum("i,j,k->ijk", bell, bell, bell), dtype=torch.float32)
    expected = sliding_window_inference(
        torch.tensor(image)[None, None],
        12,
        1,
        lambda patch: torch.tensor(score(patch[0, 0].numpy()))[None],
        overlap=0.75,
        roi_weight_map=weights,
    )
    assert (label_by_windows(image, score, (12, 12, 12), 0.25) == expected[0].argmax(0).numpy()).mean() > 0.999


def test_the_memory_for_scores_does_not_grow_with_the_scans_length():
    def peak(slices):
        image = np.zeros((slices, 32, 32), np.float32)
        tracemalloc.start()
        label_by_windows(image, lambda patch: np.zeros((8, *patch.shape), np.float32), (32, 32, 32), 0.8)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1000) - peak(100) < 2 * 900 * 32 * 32  # the labels' one byte a voxel, not the scores' 32


def test_the_fast_instance_norm_is_exact_in_a_patch_that_is_mostly_air():
    torch.manual_seed(0)
    network, image = (
        PlainUNet(3, **unet_options([8, 8], convs=1, kernel=1)).eval(),
        torch.full((1, 1, 64, 96, 96), -1.9),
    )
    image[..., 30:40, 40:60, 40:60] += torch.randn(10, 20, 20) / 5
    expected = network.double()(image.double())  # with gradients on, this is PyTorch's own instance norm
    with torch.inference_mode():
        found = network.float().to(memory_format=torch.channels_last_3d)(image.to(memory_format=torch.channels_last_3d))
    assert (found - expected).abs().max() < 2e-3 * expected.abs().max()


def test_the_papers_networks_have_their_stated_sizes():
    assert sum(weights.numel() for weights in ThreePipes(2).parameters()) == 1_001_282
    assert sum(weights.numel() for weights in DeepMedic(2).parameters()) == pytest.approx(0.66e6, rel=0.01)


def test_folds_and_mirror_images_are_averaged():
    options, patch = unet_options([2, 4]), np.random.default_rng(0).normal(size=(8, 8, 8)).astype(np.float32)
    networks = [PlainUNet(4, **options) for _ in range(2)]
    about = {"network": "unet", "network_options": options, "labels": list("abcd"), "mirror_axes": [0, 2], "folds": 2}
    trained = Trained(replace(band_model({"colon": (0, 1)}).model, **about), [n.state_dict() for n in networks])
    image = torch.tensor(patch)[None, None]
    each = [sum(n(image.flip(axes)).flip(axes) for axes in ([], [2], [4], [2, 4]))[0] / 4 for n in networks]
    found = scorer.PatchScorer(trained, [3, 1], "cpu", "float32")(patch)
    np.testing.assert_allclose(found[1:], sum(each)[[3, 1]].detach(), atol=1e-4)
    np.testing.assert_allclose(found[0], sum(scores[[0, 2]].amax(0) for scores in each).detach(), atol=1e-4)


@pytest.mark.parametrize(("order", "flips"), [((0, 1, 2), (False,) * 3), ((2, 0, 1), (True, False, True))])
def test_the_bowel_is_its_parts_in_any_orientation(order, flips):
    ct = body()
    for hu, place in ((40, np.s_[5:9, 6:10, 7:20]), (80, np.s_[20:25, 20:24, 8:12]), (120, np.s_[30:35, 9:19, 9:19])):
        ct.array[place] = hu
    model = band_model({"colon": (20, 60), "small_bowel": (61, 100), "liver": (101, 140)}, axes="SAR", patch=[24] * 3)
    found = segment(turned(ct, order, flips), "bowel", model)
    np.testing.assert_array_equal(found.mask.covers(ct.grid), (ct.array == 40) | (ct.array == 80))
    np.testing.assert_array_equal(found.parts["Colon"].covers(ct.grid), ct.array == 40)
    np.testing.assert_array_equal(found.neighbours["Liver"].covers(ct.grid), ct.array == 120)


def test_the_prostate_is_one_piece_without_holes_and_the_finer_model_outlines_it(model_store):
    ct = body((64, 64, 64), 1.5)
    ct.array[21:40, 21:40, 21:40] = ct.array[4:10, 8:14, 8:14] = 40
    ct.array[29:32, 29:32, 29:32] = -100
    for name, size in (("totalsegmentator-3mm", 3), ("totalsegmentator-1.5mm", 1.5)):
        store.install(band_model({"prostate": (0, 60)}, name, spacing_mm=[size] * 3, patch=[32] * 3))
    found = segment(ct, "prostate")
    assert found.mask.array.shape == (19, 19, 19)
    assert found.mask.array.all()
    assert found.result().headline.endswith("by totalsegmentator-3mm and totalsegmentator-1.5mm")


def test_a_region_grows_until_it_cuts_nothing():
    ct = body((150, 16, 16))
    ct.array[10:140, 7:9, 7:9] = 40
    model = band_model({"colon": (20, 60)}, patch=[16] * 3)
    found = predict(ct, model, {"Colon": [1]}, around=ct.grid.to_points([(70, 8, 8)]))
    assert np.count_nonzero(found.labels) == 130 * 4


def test_air_and_couch_cost_no_windows(monkeypatch):
    ct = body((16, 100, 100))
    ct.array[:] = -1000
    ct.array[:, 40:50, 60:70], ct.array[:, 90:92] = 40, 200
    assert np.ptp(body_extent(ct), axis=0)[:2].max() < 60
    patches, score = [], scorer.PatchScorer.__call__
    monkeypatch.setattr(scorer.PatchScorer, "__call__", lambda self, patch: patches.append(1) or score(self, patch))
    assert segment(ct, "bowel", band_model({"colon": (20, 60)}, patch=[16, 24, 24])).mask.array.sum() == 1600
    assert len(patches) == 1


def test_the_cpu_takes_over_from_a_gpu_that_fails(monkeypatch):
    """The GPU here is one that PyTorch cannot use, which takes the same path as one that is out of memory."""
    monkeypatch.setattr(scorer, "choose_device", lambda _: torch.device("vulkan"))
    ct = body()
    ct.array[10:20, 10:20, 10:20] = 40
    found = segment(ct, "bowel", band_model({"colon": (20, 60)}))
    assert (found.mask.array.sum(), found.provenance["device"]) == (1000, "cpu")
    assert [finding.code for finding in found.findings] == ["gpu-fallback"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="The CUDA path is not tested: there is no NVIDIA GPU.")
@pytest.mark.parametrize(("share", "device"), [(1.0, "cuda"), (1e-6, "cpu")])
def test_cuda_with_and_without_enough_memory(share, device):
    ct = body()
    ct.array[10:20, 10:20, 10:20] = 40
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(share)
    try:
        found = segment(ct, "bowel", band_model({"colon": (-30, 110)}))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert (found.mask.array.sum(), found.provenance["device"]) == (1000, device)


def test_progress_runs_to_the_end_and_no_organ_is_an_error():
    ct, reported = body(), []
    ct.array[10:14, 10:14, 10:14] = 3000
    with listening(lambda percent, _: reported.append(percent)), pytest.raises(NotFound, match=r"no prostate.*metal"):
        segment(ct, "prostate", band_model({"prostate": (20, 60)}, patch=[20] * 3))
    assert reported == sorted(reported)
    assert (len(reported), reported[-1]) == (9, 100)


def test_only_ct_in_hounsfield_units_is_taken(data):
    ct = api.read_ct(data / "abdomen_ct" / "ct.nii.gz")
    noise = np.random.default_rng(0).normal(0, 1, ct.grid.shape)
    for array in (ct.array, ct.array[:30, 30:70, 40:80], np.where(ct.array < -950, -3024, ct.array)):
        check_hounsfield(Volume(array, Grid(array.shape, ct.grid.matrix), api.Units.HU))
    check_hounsfield(api.read_ct(data / "abdomen_ct" / "dicom_slab"))
    pet = api.read_pet(data / "wholebody_pet")
    wrong = {
        "stored values": ct.array + 1024,
        "stored values with padding": np.where(ct.array < -1000, -2000, ct.array + 1024),
        "z-scores": (ct.array - ct.array.mean()) / ct.array.std(),
        "a window": ct.array.clip(-160, 240),
        "a PET": pet.array,
        "a PET by back-projection": np.maximum(ct.array + 1000, 0) * 4 + 600 * noise,
        "not numbers": np.where(ct.array > 3000, np.nan, ct.array),
    }
    for array in wrong.values():
        with pytest.raises(api.InputError, match=r"not a CT in Hounsfield|not numbers"):
            check_hounsfield(Volume(array, Grid(array.shape, ct.grid.matrix), api.Units.HU))


def test_the_command_writes_the_mask_on_the_cts_grid_and_overwrites_nothing(cli, model_store, tmp_path):
    ct = turned(body(), (0, 1, 2), (False, True, False))
    ct.array[10:20, 10:20, 10:20], ct.array[25:30, 10:20, 10:20] = 40, 120
    write_image_file(tmp_path / "ct.nii.gz", ct.array, ct.grid)
    store.install(band_model({"colon": (20, 60), "liver": (100, 140)}, simulated=True))
    command = ["segment", tmp_path / "ct.nii.gz", "--organ", "bowel", "--model", "bands", "-o"]
    result = cli.json(*command, tmp_path / "bowel.nii.gz", "--structures", tmp_path / "all.seg.nrrd")
    assert result["volume_ml"] == pytest.approx(27)
    assert [finding["code"] for finding in result["findings"]] == ["simulated-model"]
    np.testing.assert_array_equal(api.read_mask(tmp_path / "bowel.nii.gz").covers(ct.grid), ct.array == 40)
    np.testing.assert_array_equal(api.read_mask(tmp_path / "all.seg.nrrd", "liver").covers(ct.grid), ct.array == 120)
    assert "already exists" in cli.refusal(*command, tmp_path / "bowel.nii.gz")
    assert "two purposes" in cli.refusal(*command, tmp_path / "ct.nii.gz", "--overwrite")
    write_image_file(tmp_path / "ct.nii.gz", ct.array + 1024, ct.grid)
    assert "ct.nii.gz: This is not a CT" in cli.refusal(*command, tmp_path / "other.nii.gz")


def test_bfloat16_does_not_round_the_ct_itself():
    """Between 4 and 4.01, bfloat16 has only one value."""
    torch.manual_seed(0)
    network = PlainUNet(2, [4], [(1, 1, 1)], [(1, 1, 1)], [1], [], slope=0.01, eps=1e-12)
    image = 4 + torch.rand(1, 1, 8, 8, 8) / 100
    with torch.inference_mode():
        exact = network.features(image)
        with torch.autocast("cpu", torch.bfloat16):
            reduced = network.features(image)
    assert reduced.dtype == torch.bfloat16
    assert torch.allclose(reduced.float(), exact, rtol=2**-8, atol=1e-6)
