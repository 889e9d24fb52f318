"""The folder in which frames wait for their labels."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import SemanticClass
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.system.schema import parse_settings

IMAGES, DEPTH, LABELS = "images", "depth", "labels"
CLASSES = "classes.csv"
MANIFEST = "drafts.json"
CVAT_MASKS, CVAT_LABELS = "cvat_drafts.zip", "cvat_labels.json"


@dataclass(frozen=True)
class Draft:
    name: str
    intrinsics: Intrinsics
    has_depth: bool
    digest: str
    """Of the model's labels, so that a draft that comes back unchanged is known."""


@dataclass(frozen=True)
class Manifest:
    classes: tuple[SemanticClass, ...]
    """Those of the drafts, whatever the user has since made of the list."""
    frames: tuple[Draft, ...]


def digest_of(labels: NDArray[np.uint8]) -> str:
    return hashlib.sha256(labels.tobytes()).hexdigest()


def is_draft_folder(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_text(json.dumps(asdict(manifest), indent=1), "utf-8")


def read_manifest(folder: Path) -> Manifest:
    try:
        return parse_settings(Manifest, json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, InputError) as error:
        raise DataError(
            f"Cannot read {folder / MANIFEST}: {error} Restore it, or take the same frames out "
            "of the bag again into a new folder."
        ) from error
