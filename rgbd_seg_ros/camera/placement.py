"""Where a camera is on its robot and in the world, as far as TF tells."""

from typing import NamedTuple

from rgbd_seg_ros.camera.transforms import Transforms
from rgbd_seg_ros.core.errors import Fault, FaultKind, Setting
from rgbd_seg_ros.core.frames import Pose
from rgbd_seg_ros.geometry.poses import BODY_FROM_OPTICAL
from rgbd_seg_ros.pipeline.settings import AUTO, CameraSettings

_FIXED_FRAMES = ("odom", "map")  # odom comes first, since it never jumps.


class Placement(NamedTuple):
    """The fields of `Frame` that come from TF."""

    mount: Pose | None = None
    pose: Pose | None = None
    body_axes: bool = False
    faults: tuple[Fault, ...] = ()


class Locator:
    """For one camera. `simulated` says that its driver is one that names a body frame."""

    def __init__(self, settings: CameraSettings, transforms: Transforms, simulated: bool) -> None:
        self._axes, self._base = settings.image_axes, settings.base_frame.strip().lstrip("/")
        self._transforms, self._simulated = transforms, simulated
        self._told_by_tf: tuple[str, bool] | None = None

    def needs_tf(self, frame: str) -> bool:
        """Whether /tf, which is costly to read, could tell more than /tf_static has."""
        return not self._transforms.is_fixed(frame, self._base)

    def __call__(self, frame: str, stamp: int) -> Placement:
        mount = self._transforms.between(frame, self._base, stamp) if frame else None
        poses = (self._transforms.between(frame, fixed, stamp) for fixed in _FIXED_FRAMES)
        pose = next((each for each in poses if each is not None), None)
        faults: tuple[Fault, ...] = ()
        if mount is None and frame and self._transforms.chain(frame, self._base):
            text = f"TF links {frame} to {self._base}, but not at the image's stamp. Check its "
            faults = (
                Fault(FaultKind.BAD_TF, text, "clock, or change ", Setting("base_frame"), "."),
            )
        if body := self._has_body_axes(frame, pose if mount is None else mount):
            mount, pose = (
                None if each is None else each @ BODY_FROM_OPTICAL for each in (mount, pose)
            )
        return Placement(mount, pose, body, faults)

    def _has_body_axes(self, frame: str, upright: Pose | None) -> bool:
        if self._axes != AUTO or "optical" in frame.casefold():
            return self._axes == "body"
        if upright is not None and not (self._told_by_tf and self._told_by_tf[0] == frame):
            # In a picture with no roll, y points down if it is optical, and is level if not.
            _, y_rise, z_rise = upright[2, :3]
            if abs(y_rise) > 0.3 or abs(z_rise) > 0.3:
                self._told_by_tf = frame, bool(abs(y_rise) < 0.3 < z_rise)
        if self._told_by_tf and self._told_by_tf[0] == frame:
            return self._told_by_tf[1]
        # Unless told otherwise, Gazebo names the frame model/link/sensor or model::link::sensor.
        return self._simulated or "::" in frame or frame.count("/") > 1
