"""Set-up installs tested versions, and keeps the NumPy and torch that it finds."""

import configparser
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.choose_pins import choose_pins

ROOT = Path(__file__).parents[1]
SYSTEMS = {
    "Ubuntu 22.04": ("3.10", "x86_64", {"numpy": "1.21.5"}),
    "Debian 12": ("3.11", "x86_64", {"numpy": "1.24.2"}),
    "Ubuntu 24.04": ("3.12", "x86_64", {"numpy": "1.26.4"}),
    "Jetson": ("3.10", "aarch64", {"numpy": "1.26.1", "torch": "2.5.0a0+872d972e41.nv24.8"}),
    "own NumPy": ("3.10", "x86_64", {"numpy": "2.0.2"}),
    "bare Python": ("3.13", "x86_64", {}),
}


def parse(lines, python, machine):
    system = {"python_version": python, "python_full_version": f"{python}.1"}
    system |= {"platform_machine": machine, "sys_platform": "linux"}
    parsed = [Requirement(line) for line in lines if line and not line.startswith("#")]
    return [each for each in parsed if not each.marker or each.marker.evaluate(system)]


def pinned(python, machine, installed):
    pins = parse(choose_pins(installed), python, machine)
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    assert len(versions) == len(pins)
    return versions


def requirements():
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg")
    lists = [config["options"]["install_requires"], *config["options.extras_require"].values()]
    lists += [path.read_text() for path in ROOT.glob("constraints/*.in")]
    return "\n".join(lists).splitlines()


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_requirement_has_a_pin_that_meets_it(system):
    python, machine, installed = SYSTEMS[system]
    versions = pinned(python, machine, installed)
    unmet = [
        str(need)
        for need in parse(requirements(), python, machine)
        if (name := canonicalize_name(need.name)) not in versions
        or not need.specifier.contains(versions[name], prereleases=True)
    ]
    assert unmet == [], "Run `make pins`."
    assert versions.items() >= installed.items()


def test_a_torch_that_is_installed_keeps_its_own_libraries():
    own = {"sympy", "torchvision", "triton", "nvidia-cublas"}
    assert own <= set(pinned(*SYSTEMS["Debian 12"]))
    assert not own & set(pinned(*SYSTEMS["Jetson"]))


@pytest.mark.parametrize(("numpy", "is_old"), [("1.21.5", True), ("1.26.1", False)])
def test_numba_follows_the_numpy_that_is_installed(numpy, is_old):
    # Numba 0.57 is the last for NumPy 1.21, and refuses NumPy 1.25 and later.
    assert pinned("3.10", "x86_64", {"numpy": numpy})["numba"].startswith("0.57") == is_old


def test_a_numpy_that_is_too_old_is_named():
    with pytest.raises(SystemExit, match=r"NumPy 1\.19\.5 is installed, but 1\.21 or later"):
        choose_pins({"numpy": "1.19.5"})
