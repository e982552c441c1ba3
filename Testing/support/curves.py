"""Detector curves with a known answer, and tables of them."""

import numpy as np

from petquant import api
from support.dicom import decay

SETTINGS = api.DetectorSettings(dose_mbq=320, scan_start_min=60, decay="corrected")
SETTINGS_OPTIONS = ("--dose-mbq", 320, "--scan-start-min", 60, "--decay", "corrected")


def clean_curves(difference_cps, minutes=45, clearance_min=50):
    """Decay-corrected and free of noise, with this physical difference at 60 minutes."""
    time_s = np.arange(60.0 * minutes + 1)
    deposit = difference_cps / decay(3600) * 2 ** ((3600 - time_s) / (60 * clearance_min))
    return api.Curves(time_s, 600 + np.maximum(deposit, 0), 600 + np.maximum(-deposit, 0))


def rows_of(curves):
    return np.column_stack(list(curves.columns().values())).tolist()


def write_rows(path, rows, separator=","):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def write_curves(path, curves):
    return write_rows(path, [["time_s", "injection_cps", "reference_cps"], *rows_of(curves)])
