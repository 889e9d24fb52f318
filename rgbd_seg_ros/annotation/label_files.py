"""Finding the corrected label files in a folder or a zip archive."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rgbd_seg_ros.annotation.cvat import CLASS_MASKS, FRAME_LISTS, LABELMAP
from rgbd_seg_ros.core.errors import DataError


class LabelFiles:
    def __init__(self, root: Path, origin: Path) -> None:
        self.origin = origin
        # A Mac's archives hold a hidden twin of each file.
        files = sorted(file for file in root.rglob("[!.]*") if file.is_file())
        pngs = [file for file in files if file.suffix.lower() == ".png"]
        masks = [file for file in pngs if CLASS_MASKS in file.relative_to(root).parts] or pngs
        self.by_stem: dict[str, Path] = {}
        for mask in masks:
            if (first := self.by_stem.setdefault(mask.stem, mask)) != mask:
                raise DataError(
                    f"{origin} holds both {first.relative_to(root)} and {mask.relative_to(root)}. "
                    "Give --labels the folder that holds the labels alone."
                )
        labelmaps = [file for file in files if file.name == LABELMAP]
        labelmaps += root.absolute().parent.glob(LABELMAP) if root.name == CLASS_MASKS else []
        if len({file.read_bytes() for file in labelmaps}) > 1:
            raise DataError(f"{origin} holds several different {LABELMAP}. Give one export.")
        self.labelmap = labelmaps[0] if labelmaps else None
        lists = [file for file in files if file.match(f"{FRAME_LISTS}/*.txt")]
        lines = (line for file in lists for line in file.read_text("utf-8", "replace").splitlines())
        self.listed = {line.strip().rpartition("/")[2] for line in lines}
        """CVAT can list a frame in which nothing is painted, and give it no file."""


@contextmanager
def open_label_files(path: Path) -> Iterator[LabelFiles]:
    if path.is_dir():
        yield LabelFiles(path, path)
        return
    with tempfile.TemporaryDirectory(prefix="rgbd-seg-") as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(scratch)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise DataError(
                f"Cannot read the labels in {path}: {error}. Give a folder of PNG files, or the "
                "zip file that CVAT exports as Segmentation mask 1.1."
            ) from error
        yield LabelFiles(Path(scratch), path)
