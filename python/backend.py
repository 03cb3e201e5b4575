"""Lets pip build this machine's wheel from a checkout, by the release command."""

import shutil
import subprocess
import tarfile
import tempfile
import zipfile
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


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Pack the files that git tracks, under the name and the metadata that the wheel has."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(Path(folder, wheel := build_wheel(folder))) as built:
        root = "-".join(wheel.split("-")[:2])
        metadata = built.extract(f"{root}.dist-info/METADATA", folder)
        with tarfile.open(Path(sdist_directory, name := f"{root}.tar.gz"), "w:gz") as archive:
            archive.add(metadata, f"{root}/PKG-INFO")
            for path in subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]:
                archive.add(path, f"{root}/{path}")
    return name
