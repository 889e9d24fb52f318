"""pip's copy of the package is whole, and agrees with colcon's description of it."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import rgbd_seg_ros

ROOT = Path(__file__).parents[1]


def test_package_xml_has_the_packages_version():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == rgbd_seg_ros.__version__


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    package = tmp_path / "rgbd_seg_ros"
    shutil.copytree(ROOT / package.name, package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)
    (wheel,) = tmp_path.glob("dist/*.whl")
    files = {str(path.relative_to(tmp_path)) for path in package.rglob("*") if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files
