"""Writes constraints/*.txt from setup.cfg and constraints/*.in.

Pins that still fit are kept, unless `--upgrade` or `--upgrade-package NAME` is given.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "constraints"
HEADER = "# Written by `make pins`. Do not edit.\n"

# A robot's NumPy is never replaced, so each NumPy gets pins of its own. They are resolved for the
# oldest release that uses them, by Python version. Those for NumPy 2 take the newest.
OLDEST_NUMPY = {
    "2.0": {},
    "1.26": {"3.10": "1.26.0", "3.11": "1.26.0", "3.12": "1.26.0"},
    "1.24": {"3.10": "1.24.2", "3.11": "1.24.2"},
    "1.21": {"3.10": "1.21.5", "3.11": "1.23.5"},
}
# torch, and what must match its release. A torch that is already installed has its own.
TORCH = re.compile(r"(torch|torchvision|triton|sympy|mpmath|nvidia-.*|cuda-.*)==")


def read(*names: str) -> list[str]:
    paths = [FOLDER / f"{name}.txt" for name in names]
    return [pin for path in paths if path.exists() for pin in path.read_text().splitlines()[1:]]


def resolve(numpy: dict[str, str], preferred: list[str], options: list[str]) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        limits, output = Path(folder, "limits.txt"), Path(folder, "pins.txt")
        limits.write_text(
            "".join(f"numpy=={v}; python_version == '{python}'\n" for python, v in numpy.items())
        )
        output.write_text("\n".join(preferred))
        command = [sys.executable, "-m", "uv", "pip", "compile", "setup.cfg", *FOLDER.glob("*.in")]
        command += ["--all-extras", "--universal", "--python-version=3.10", "--no-python-downloads"]
        command += ["--quiet", "--no-header", "--no-annotate", "-c", limits, "-o", output, *options]
        subprocess.run(command, cwd=ROOT, check=True)
        return set(output.read_text().splitlines())


def main() -> None:
    files = {}
    for version, numpy in OLDEST_NUMPY.items():
        name = f"numpy-{version}"
        files[name] = resolve(numpy, read("common", "torch", name), sys.argv[1:])
    shared = set.intersection(*files.values())
    torch = set(filter(TORCH.match, shared))
    files = {name: pins - shared for name, pins in files.items()}
    for name, pins in (files | {"common": shared - torch, "torch": torch}).items():
        (FOLDER / f"{name}.txt").write_text(HEADER + "".join(f"{pin}\n" for pin in sorted(pins)))


if __name__ == "__main__":
    main()
