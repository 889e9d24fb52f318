"""A labelled voxel map as a PLY file, with its objects, its classes and a top view beside it."""

import csv
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.geometry.poses import values_of
from rgbd_seg_ros.outputs.class_csv import with_text_mark, write_class_csv
from rgbd_seg_ros.outputs.objects import TrackedObject
from rgbd_seg_ros.outputs.top_view import top_view
from rgbd_seg_ros.outputs.voxel_map import VOXEL, VoxelMap
from rgbd_seg_ros.pipeline.pipeline import Pipeline
from rgbd_seg_ros.pipeline.result import Result
from rgbd_seg_ros.replay.source import StoredFrame
from rgbd_seg_ros.system.files import atomic_output
from rgbd_seg_ros.system.image_files import png_bytes

_logger = logging.getLogger(__name__)
_PATH_STEP_METRES = 0.1
_COLUMNS = "id class confidence x y z qx qy qz qw length width height sightings"
_NO_POSES = (
    "A map needs depth, and the camera's poses. Record /tf and /tf_static with a link to map or "
    "odom, name another frame with --target-frame, or put a poses.txt beside the images."
)


def map_files(path: Path) -> list[Path]:
    return [path, *(path.with_suffix(end) for end in (".objects.csv", ".classes.csv", ".png"))]


class MapSink:
    tracks = True

    def __init__(self, voxel_size: float) -> None:
        self.map, self.world, self.frames = VoxelMap(voxel_size), "", 0
        self.cameras: list[Pose] = []

    def render(self, stored: StoredFrame, result: Result) -> Result:
        return result

    def write(self, stored: StoredFrame, rendered: Result) -> None:
        world, self.frames = rendered.frame.world, self.frames + 1
        if world is None or world.pose is None or rendered.frame.depth is None:
            return
        if world.name != self.world:  # As when SLAM starts, and map takes odom's place.
            self.map, self.world, self.cameras = VoxelMap(self.map.size), world.name, []
        self.map.add(rendered.frame, rendered.segmentation, world.pose)
        if (
            not self.cameras
            or np.linalg.norm((world.pose - self.cameras[-1])[:3, 3]) > _PATH_STEP_METRES
        ):
            self.cameras.append(world.pose)


@contextmanager
def map_sink(path: Path, voxel_size: float, pipeline: Pipeline) -> Iterator[MapSink]:
    with ExitStack() as stack:
        ply, table, class_table, picture = (
            stack.enter_context(atomic_output(each)) for each in map_files(path)
        )
        yield (sink := MapSink(voxel_size))
        if not len(voxels := sink.map.voxels()):
            raise DataError(f"Nothing could be placed, so nothing was written. {_NO_POSES}")
        objects, classes = pipeline.known_objects(), pipeline.label_filter.classes
        _write_ply(ply, voxels)
        _write_objects(table, objects)
        write_class_csv(class_table, classes)
        picture.write_bytes(png_bytes(top_view(voxels, voxel_size, classes, objects, sink.cameras)))
    _logger.info(
        "Fused %d of %d frames in the frame %s: %d voxels and %d objects.",
        *(sink.map.frames, sink.frames, sink.world, len(voxels), len(objects)),
    )


def _write_ply(path: Path, voxels: NDArray[Any]) -> None:
    properties = (
        f"property {'float' if name in 'xyz' else 'uchar'} {name}" for name in VOXEL.names or ()
    )
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(voxels)}",
        *properties,
    ]
    path.write_bytes("\n".join([*header, "end_header\n"]).encode() + voxels.tobytes())


def _write_objects(path: Path, objects: list[TrackedObject]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(_COLUMNS.split())
        for each in sorted(objects, key=lambda each: each.id):
            numbers = (round(n, 3) for n in (each.confidence, *values_of(each.pose), *each.size))
            table.writerow([each.id, with_text_mark(each.kind.name), *numbers, each.sightings])
