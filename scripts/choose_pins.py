"""Prints pip's constraints for the Python that runs it: the tested versions that suit its system.

It runs before anything is installed, so it uses the standard library alone.
"""

from importlib import metadata
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "constraints"
# A vendor's torch cannot be had again from pip, and ROS from apt is compiled against its NumPy.
KEPT = ("numpy", "torch", "torchvision")


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]


def choose_pins(installed: dict[str, str]) -> list[str]:
    """The constraints, given the version of each package of `KEPT` that is installed."""
    choices = sorted((path.stem.split("-")[1] for path in FOLDER.glob("numpy-*.txt")), key=_release)
    numpy = installed.get("numpy", choices[-1])
    suited = [choice for choice in choices if _release(choice) <= _release(numpy)]
    if not suited:
        raise SystemExit(
            f"NumPy {numpy} is installed, but {choices[0]} or later is needed."
            " Upgrade it, or choose another Python: PYTHON=python3.12 make robot"
        )
    names = ["common", f"numpy-{suited[-1]}", *([] if "torch" in installed else ["torch"])]
    pins = [pin for name in names for pin in (FOLDER / f"{name}.txt").read_text().splitlines()]
    pins = [pin for pin in pins if pin.split("==")[0] not in installed]
    return pins + [f"{name}=={version}" for name, version in installed.items()]


if __name__ == "__main__":
    # Of several copies, the first is the one that Python imports.
    found = {name: list(metadata.distributions(name=name)) for name in KEPT}
    print(*choose_pins({name: each[0].version for name, each in found.items() if each}), sep="\n")
