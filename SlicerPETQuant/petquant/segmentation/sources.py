"""Reading models from wherever users keep them: a PETQuant or nnU-Net folder, TotalSegmentator's folder, or a zip."""

import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from petquant.errors import InputError, naming
from petquant.files import StrPath, digest_of
from petquant.segmentation import store
from petquant.segmentation.anatomy import organs_of
from petquant.segmentation.model import Model, Trained
from petquant.segmentation.published import CREDIT, LICENCE, PUBLISHED, Published
from petquant.tables.table import listed, name_key

MAX_UNPACKED_BYTES = 20 * 10**9

_DEEPEST = 4  # .totalsegmentator/nnunet/results/DATASET/TRAINER


def import_models(
    path: StrPath,
    *,
    name: str | None = None,
    orientation: str | None = None,
    rename: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> list[Model]:
    """Copy the models at `path` into the store. `rename` gives labels the names that PETQuant knows organs by."""
    found = read_models(Path(path), orientation)
    with naming(path):
        if name and len(found) > 1:
            raise InputError(f"It holds {len(found)} models, which cannot share a name.")
        found = [replace(trained, model=_renamed(trained.model, name, rename or {})) for trained in found]
        # Of TotalSegmentator's folder, which may have gained a model since, take what is missing.
        fresh = [trained for trained in found if overwrite or not store.is_installed(trained.model.name)] or found
        for trained in fresh:
            store.install(trained, overwrite)
    return [trained.model for trained in fresh]


def read_models(path: Path, orientation: str | None = None) -> list[Trained]:
    with naming(path):
        if not path.exists():
            raise InputError("There is no such file or folder.")
        if path.is_file() and path.suffix.lower() == ".zip":
            return _read_archive(path, orientation)
        if path.is_file():  # a description, plans or a checkpoint stands for its model
            path = path.parent.parent if path.parent.name.startswith("fold_") else path.parent
        return [_read_folder(folder, orientation, "imported from a folder") for folder in _model_folders(path)]


def _read_archive(archive: Path, orientation: str | None) -> list[Trained]:
    digest = digest_of(archive)
    known = any(published.sha256 == digest for published in PUBLISHED.values())
    with tempfile.TemporaryDirectory(prefix="petquant-") as scratch:
        unpacked = Path(scratch, archive.stem)
        try:
            with zipfile.ZipFile(archive) as content:
                if sum(member.file_size for member in content.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB.")
                content.extractall(unpacked)
        except (zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"The archive is truncated or damaged ({error}).") from None
        how = f"from an archive with the {'expected ' * known}SHA-256 {digest}"
        return [_read_folder(folder, orientation, how, may_be_default=known) for folder in _model_folders(unpacked)]


def _model_folders(root: Path) -> list[Path]:
    """The only model under `root`, or TotalSegmentator's two among its many."""
    found = []
    for parent, children, files in os.walk(root):
        is_model = store.DESCRIPTION in files or "plans.json" in files
        found += [Path(parent)] * is_model
        too_deep = len(Path(parent).relative_to(root).parts) >= _DEEPEST
        children[:] = [] if is_model or too_deep else sorted(set(children) - {"__MACOSX"})
    chosen = [folder for folder in found if _published(folder)] or found
    if not chosen:
        raise InputError("No model was found: expected nnU-Net's plans.json, dataset.json and fold_0, or model.json.")
    if len({_published(folder) or "other" for folder in chosen}) < len(chosen):
        names = [str(folder.relative_to(root)) for folder in chosen]
        raise InputError(f"It holds several models. Give the folder of one: {listed(names)}.")
    return chosen


def _published(folder: Path) -> Published | None:
    return next((known for known in PUBLISHED.values() if folder.resolve().parent.name == known.dataset), None)


def _read_folder(folder: Path, orientation: str | None, how: str, may_be_default: bool = True) -> Trained:
    from petquant.segmentation.nnunet import read_nnunet

    if (folder / store.DESCRIPTION).is_file():
        return store.load(folder)
    trained = read_nnunet(folder, orientation)
    if may_be_default and (published := _published(folder)):
        model = replace(trained.model, name=published.name, origin=f"{CREDIT}, {how}", licence=LICENCE)
    else:
        name = re.sub(r"[^A-Za-z0-9._+-]+", "-", trained.model.name).strip("._+-")
        model = replace(trained.model, name=name, origin=f"nnU-Net, {how}")
    return replace(trained, model=model)


def _renamed(model: Model, name: str | None, rename: Mapping[str, str]) -> Model:
    wanted = {name_key(old): new for old, new in rename.items()}
    if unknown := [old for old in rename if name_key(old) not in map(name_key, model.labels[1:])]:
        raise InputError(f"The model has no label {unknown[0]}. Its labels are: {listed(model.labels[1:], 30)}.")
    model = replace(model, name=name or model.name, labels=[wanted.get(name_key(old), old) for old in model.labels])
    if not organs_of(model):
        raise InputError(
            f"None of its labels is the bowel or the prostate: {listed(model.labels[1:])}. If one is, say which, "
            f"as in --rename {model.labels[-1]}=prostate."
        )
    return model
