"""Lets pip build this machine's wheel from a checkout, by the release command."""

import shutil
import subprocess
import tempfile
from pathlib import Path


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    if shutil.which("go") is None:
        raise RuntimeError("building langevin takes Go 1.26 or later, on the PATH; a released wheel does not")
    target = "/".join(subprocess.check_output(["go", "env", "GOHOSTOS", "GOHOSTARCH"], text=True).split())
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["go", "-C", "tools", "run", "./release", "-targets", target, "-out", folder], check=True)
        (wheel,) = Path(folder).glob("*.whl")
        shutil.copy(wheel, wheel_directory)
    return wheel.name
