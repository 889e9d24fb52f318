"""Every setting, declared once. ROS parameters, options and the docs' tables follow from this."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator
from pydantic.fields import FieldInfo

from rgbd_seg_ros.core.errors import InputError, Setting
from rgbd_seg_ros.geometry.poses import parse_pose

AUTO: Literal["auto"] = "auto"
_Settings = TypeVar("_Settings", bound="Settings")


def _plain(value: object) -> object:
    """A choice as it was meant, whatever its letter case, and also if a number came as text."""
    word = value.strip().lower() if isinstance(value, str) else None
    return value if word is None else int(word) if word.isdecimal() else word


_Choice = BeforeValidator(_plain)


def _setting(default: Any, description: str, *, live: bool = False, **limits: Any) -> Any:
    """A `live` one may change while frames flow."""
    return Field(default, description=description, json_schema_extra={"live": live}, **limits)


def is_live(field: FieldInfo) -> bool:
    return field.json_schema_extra == {"live": True}


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls: type[_Settings], values: Mapping[str, object]) -> _Settings:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
        if (name := str(problem["loc"][0])) not in cls.model_fields:
            raise InputError(f"There is no setting {name}. Use: {', '.join(cls.model_fields)}.")
        reason = problem["msg"].removeprefix("Value error, ")
        description = cls.model_fields[name].description
        raise InputError(Setting(name), f" is {values[name]!r}. {reason}. {description}")

    def changed(self: _Settings, **changes: object) -> _Settings:
        return self.parse(dict(self) | changes)

    def part(self, kind: type["Settings"]) -> dict[str, Any]:
        """The values of the settings that one of this class's bases declares."""
        return {name: getattr(self, name) for name in kind.model_fields}


class ModelSettings(Settings):
    """`Segmenter` checks these further."""

    model: str = _setting(
        "dcanet",
        "The model: dcanet, zacn, dcanet-vitb, or the path of a model file or ONNX export.",
    )
    detail: str = _setting("balanced", "How finely to label: fast, balanced or fine.")
    device: str = _setting(AUTO, "Where the model runs: auto, cpu, cuda or cuda:N.")
    threads: int = _setting(
        0, "The most CPU threads that the model may use. With 0, it chooses.", ge=0, le=1024
    )
    edges: bool = _setting(True, "Move the borders of labels onto the edges of colour and depth.")
    floor: bool = _setting(
        True, "Take the label floor from what depth shows to stand above the floor."
    )


class CameraSettings(Settings):
    camera: str = _setting(
        AUTO, "The camera: auto, a driver's name, or the start of the camera's topic names."
    )
    max_time_offset: Annotated[Annotated[float, Field(ge=0, le=1)] | Literal["auto"], _Choice] = (
        _setting(
            AUTO,
            "The most seconds between the stamps of paired colour and depth, from 0 to 1. With "
            "auto, it follows the rates of the two streams.",
        )
    )
    depth_scale: Annotated[Annotated[float, Field(ge=1)] | Literal["auto", "sunrgbd"], _Choice] = (
        _setting(
            AUTO,
            "The depth value of one metre, such as 1000 for millimetres, 5000 for TUM RGB-D or 1 "
            "for metres. sunrgbd reads SUN RGB-D's rotated bits. With auto, 16-bit messages hold "
            "millimetres and float messages hold metres.",
        )
    )
    assume_registered: bool = _setting(
        False, "Use depth as it is, even if its frame id is not the colour image's."
    )
    depth_to_color: str = _setting(
        "",
        "The pose of depth's optical frame in colour's, as 'x y z qx qy qz qw' in metres. It takes "
        "the place of that link in TF.",
    )
    image_axes: Annotated[Literal["auto", "optical", "body"], _Choice] = _setting(
        AUTO,
        "The axes of the frame that the images name: optical (z forward), body (x forward, as in "
        "Gazebo), or auto.",
    )
    base_frame: str = _setting(
        "base_link", "The robot's upright frame in TF. It tells how the camera is mounted."
    )

    target_frame: str = _setting(
        "",
        "The TF frame of the objects. Empty is map, or else odom, or else the camera's.",
    )

    @field_validator("depth_to_color")
    @classmethod
    def _is_pose(cls, text: str) -> str:
        if text:
            parse_pose(text)
        return text


class PipelineSettings(Settings):
    rotation: Annotated[Literal["auto", 0, 90, 180, 270], _Choice] = _setting(
        AUTO,
        "The degrees by which the picture must be turned clockwise to be upright: 0, 90, 180 or "
        "270. With auto, TF tells, or else the first frames do. Outputs are never turned.",
    )
    steady: bool = _setting(
        True, "Keep labels from flickering between frames. With false, each frame stands alone."
    )
    confidence_threshold: float = _setting(
        0.0, "Pixels that are less likely than this are unlabelled.", ge=0, le=1, live=True
    )
    class_groups: str = _setting(
        "", "Classes to merge, as in 'floor = floor, floor mat; obstacle = *'.", live=True
    )
    mask_classes: str = _setting(
        "", "What the mask covers, as in 'chair, sofa'. Empty is person.", live=True
    )


class _NodeOnlySettings(Settings):
    max_rate: float = _setting(
        0.0, "The most frames to label in a second. 0 is no limit.", ge=0, le=1000, live=True
    )
    autostart: bool = _setting(
        True, "Configure and activate at once. With false, a lifecycle manager must do that."
    )


class NodeSettings(_NodeOnlySettings, PipelineSettings, CameraSettings, ModelSettings):
    """The node's parameters."""


class InputSettings(CameraSettings):
    """For a recording. The node takes its four topics as remappings."""

    color: str = _setting("", "The colour topic.")
    depth: str = _setting("", "The depth topic, file or folder.")
    camera_info: str = _setting("", "The colour camera's CameraInfo topic.")
    depth_camera_info: str = _setting("", "The depth camera's CameraInfo topic, to register depth.")
    intrinsics: tuple[float, float, float, float] | None = _setting(
        None, "The colour camera's fx, fy, cx and cy, in place of CameraInfo or intrinsics.txt."
    )


class SimCameraSettings(Settings):
    rate: float = _setting(30.0, "Frames a second.", ge=0.1, le=120)
    path: Annotated[Literal["sweep", "drive", "still"], _Choice] = _setting(
        "sweep", "How the robot moves: sweep pans, drive goes round the room, and still stands."
    )
    height: float = _setting(
        1.4, "The camera's height above the floor, in metres.", ge=0.05, le=2.4
    )
    pitch: float = _setting(10.76, "The degrees by which it looks down.", ge=-90, le=90)
    roll: float = _setting(0.0, "The degrees by which it is rolled clockwise.", ge=-360, le=360)
