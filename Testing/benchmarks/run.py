"""Runs every benchmark of docs/benchmarks.md, or those that are named, and installs the peers that they lack."""

import os
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def environment(name, version, *packages):
    """The folder of programs of a peer's own environment, since the peers' requirements clash."""
    folder = ROOT / f".venv-{name}"
    if not (folder / "ready").exists():
        python = [f"python{version}", "-m", "venv", folder]
        subprocess.run(python, env=os.environ | {"PYENV_VERSION": version}, check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--no-compile", *packages], check=True)
        (folder / "ready").touch()
    return folder / "bin"


def run(script, *arguments, python=sys.executable, **variables):
    subprocess.run([python, HERE / f"{script}.py", *arguments], env=os.environ | variables, check=True)


def segmentation():
    peers = os.environ.get("PETQUANT_PEERS") or environment("totalsegmentator", "3.11", "totalsegmentator==2.18.*")
    run("segmentation", PETQUANT_PEERS=str(peers))


def radiomics():
    pyradiomics = ROOT / ".venv-pyradiomics" / "bin" / "python"
    if not pyradiomics.exists():
        subprocess.run([ROOT / ".ci" / "pyradiomics"], stdout=subprocess.DEVNULL, check=True)
    run("radiomics_speed", "PyRadiomics", python=pyradiomics)
    pictologics = environment("pictologics", "3.12", "-e", ROOT, "pictologics==0.9.*")
    run("radiomics_speed", "Pictologics", python=pictologics / "python")
    run("radiomics_speed", "FMradio")


WITH_PEERS = {"segmentation": segmentation, "radiomics": radiomics}
BENCHMARKS = ["suv", "bowel", "radiomics", "glioma", "segmentation", "interfaces", "tools", "batch"]

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}, at {time.strftime('%X')}\n", flush=True)
        try:
            WITH_PEERS[name]() if name in WITH_PEERS else run(name)
        except subprocess.CalledProcessError:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
