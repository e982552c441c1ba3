"""Running a script in desktop Slicer."""

import os
import subprocess

from support import ROOT

MODULES = [path.parent.name for path in sorted(ROOT.glob("*/*.py")) if path.stem == path.parent.name]


def run_in_slicer(code, home, *, modules=True, testing=False, arguments=(), **variables):
    """Slicer gets a home folder of its own, so that the user's settings, pip and DICOM database are left alone."""
    paths = ["--additional-module-paths", *(str(ROOT / module) for module in MODULES)] if modules else []
    search = [str(ROOT / "Testing"), str(ROOT / "Testing" / "desktop" / "scenarios")]
    command = [
        os.environ["SLICER_EXECUTABLE"],
        "--no-splash",
        "--ignore-slicerrc",
        *(["--testing"] if testing else []),
        *paths,
        *map(str, arguments),
    ]
    command += ["--python-code", f"import sys; sys.path += {search!r}; {code}"]
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith("PIP_")},
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        **{k: str(v) for k, v in variables.items()},
    }
    run = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, timeout=600)
    return run.returncode, run.stdout + run.stderr
