"""Where a camera is on its robot and in the world, as far as TF tells."""

from typing import NamedTuple

from rgbd_seg_ros.camera.transforms import MAP, ODOM, Transforms, frame_name
from rgbd_seg_ros.core.errors import Fault, FaultKind, Setting
from rgbd_seg_ros.core.frames import NamedPose, Pose
from rgbd_seg_ros.geometry.poses import BODY_FROM_OPTICAL
from rgbd_seg_ros.pipeline.settings import AUTO, CameraSettings


class Placement(NamedTuple):
    """The fields of `Frame` that come from TF."""

    mount: Pose | None = None
    pose: Pose | None = None
    world: NamedPose | None = None
    target: NamedPose | None = None
    body_axes: bool = False
    faults: tuple[Fault, ...] = ()


class Locator:
    """For one camera. `simulated` says that its driver is one that names a body frame."""

    def __init__(self, settings: CameraSettings, transforms: Transforms, simulated: bool) -> None:
        self._axes = settings.image_axes
        self._base, self._target = (
            frame_name(name.strip()) for name in (settings.base_frame, settings.target_frame)
        )
        self._transforms, self._simulated = transforms, simulated
        self._told_by_tf: tuple[str, bool] | None = None

    def needs_tf(self, frame: str) -> bool:
        """Whether /tf, which is costly to read, could tell more than /tf_static has."""
        return not self._transforms.is_fixed(frame, self._base)

    def __call__(self, frame: str, stamp: int) -> Placement:
        tf, target = self._transforms, self._target
        linked = [name for name in (target, MAP, ODOM) if name and tf.chain(frame, name)]
        poses = {name: tf.between(frame, name, stamp) for name in {self._base, *linked}}
        mount, upright = poses[self._base], poses.get(ODOM if ODOM in linked else MAP)
        if body := self._has_body_axes(frame, upright if mount is None else mount):
            poses = {
                name: None if p is None else p @ BODY_FROM_OPTICAL for name, p in poses.items()
            }
        # Objects are tracked in a frame that stands still, even if they are given in the robot's.
        fixed = [
            name
            for name in linked
            if not (tf.is_fixed(name, self._base) or tf.is_fixed(name, frame))
        ]
        faults: tuple[Fault, ...] = ()
        if mount is None and tf.chain(frame, self._base):
            text = (
                f"TF links {frame} to {self._base}, but not at the image's stamp. Check its clock"
            )
            faults = (Fault(FaultKind.BAD_TF, text, ", or change ", Setting("base_frame"), "."),)
        return Placement(
            poses[self._base],
            poses.get(ODOM if ODOM in linked else MAP),  # odom never jumps.
            next((NamedPose(name, poses[name]) for name in fixed or linked), None),
            NamedPose(target, poses.get(target)) if target else None,
            body,
            faults,
        )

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
