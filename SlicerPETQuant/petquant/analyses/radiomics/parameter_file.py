"""Running a PyRadiomics parameter file through PyRadiomics itself."""

import json
import logging
from hashlib import sha256
from typing import Any

import numpy as np

from petquant.errors import InputError, naming
from petquant.files import StrPath
from petquant.imaging.image_files import itk_image
from petquant.imaging.voi import Voi

_WITHOUT_EFFECT = ("additionalInfo", "label", "label_channel", "correctMask", "geometryTolerance")


class ParameterFile:
    def __init__(self, path: StrPath) -> None:
        try:
            from radiomics.featureextractor import RadiomicsFeatureExtractor
        except ImportError:
            raise InputError("A parameter file needs PyRadiomics, which is not installed.") from None
        from pykwalify.errors import PyKwalifyException
        from ruamel.yaml import YAMLError

        logging.getLogger("radiomics").setLevel(logging.ERROR)
        logging.getLogger("pykwalify").setLevel(logging.CRITICAL)  # it logs what it then raises
        try:
            self._extractor = RadiomicsFeatureExtractor(str(path))
        except (PyKwalifyException, YAMLError, ValueError) as error:
            with naming(path):
                raise InputError(f"This is not a valid PyRadiomics parameter file: {error}") from None
        own = {key: value for key, value in self._extractor.settings.items() if key not in _WITHOUT_EFFECT}
        self.settings: dict[str, Any] = {"setting": own, "imageType": self._extractor.enabledImagetypes}

    def describe(self) -> str:
        """Comments, order and the choice of features change no value, so they do not change this."""
        plain = json.loads(json.dumps(self.settings), parse_int=float)
        return f"PyRadiomics parameters {sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:12]}"

    def run(self, array: np.ndarray, voi: Voi) -> dict[str, float]:
        """On the whole image, which filters and normalisation depend on."""
        mask = voi.within(voi.grid.whole).view(np.uint8)
        try:
            found = self._extractor.execute(itk_image(array, voi.grid), itk_image(mask, voi.grid), 1, 0)
        except (ValueError, RuntimeError, LookupError) as error:
            raise InputError(f"PyRadiomics gave no features: {error}") from None
        return {name: float(value) for name, value in found.items() if not name.startswith("diagnostics_")}
