"""What every data set's reader gives, and the MATLAB files that they read."""

import importlib
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rgbd_seg_ros.core.classes import ClassTable
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import LabelledFrame

SPLITS = ("train", "test")


class Sample(NamedTuple):
    name: str
    """Lets the user find the frame that an error is about."""
    load: Callable[[], LabelledFrame]
    """Safe on any thread. Its labels are as NYUDv2 numbers them, with 0 for unlabelled."""


class Source(NamedTuple):
    classes: ClassTable
    splits: dict[str, list[Sample]]


def read_matlab(path: Path, *variables: str) -> list[Any]:
    """From a file older than MATLAB 7.3. Axes of length 1 go, and structs have attributes."""
    scipy_io = _optional_module("scipy.io")
    with _reading(path, scipy_io.matlab.MatReadError), path.open("rb") as file:
        content = scipy_io.loadmat(
            file, variable_names=variables, squeeze_me=True, struct_as_record=False
        )
        return [content[name] for name in variables]


@contextmanager
def open_matlab_hdf5(path: Path) -> Iterator[Any]:
    """A MATLAB 7.3 file. Each array's axes are in reverse order."""
    h5py = _optional_module("h5py")
    with _reading(path), h5py.File(path, "r") as file:
        yield file


def _optional_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise DataError(
            f"Reading .mat files needs {name}. Run `pip install h5py scipy`, or install this "
            "package with its `train` extra."
        ) from error


@contextmanager
def _reading(path: Path, *errors: type[Exception]) -> Iterator[None]:
    errors += (OSError, LookupError, ValueError, NotImplementedError, zlib.error)
    try:
        yield
    except errors as error:
        raise DataError(
            f"{path} is missing, cut or not the published file ({error}). Download it again."
        ) from error
