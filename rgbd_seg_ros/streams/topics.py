"""Choosing a camera's topics among those of a graph or a bag."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, replace

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.streams.cameras import PRESETS, Preset

AUTO = "auto"
CAMERA_NAMES = (AUTO, *(preset.name for preset in PRESETS))


@dataclass(frozen=True)
class CameraTopics:
    color: str
    depth: str | None
    """None where no registered depth is on offer."""
    info: str
    depth_cure: str = ""
    """The driver's switch for registered depth, if the driver is known."""


def check_camera(camera: str) -> None:
    if camera not in CAMERA_NAMES and not camera.startswith("/"):
        raise InputError(
            f"There is no camera {camera!r}. Use one of {', '.join(CAMERA_NAMES)}, or the start "
            "of the camera's topic names, such as /camera/left."
        )


def choose_topics(
    images: Collection[str],
    camera: str = AUTO,
    *,
    namespace: str = "/",
    color: str | None = None,
    depth: str | None = None,
    info: str | None = None,
) -> CameraTopics:
    """The one camera among these Image topics.

    `camera` is "auto", a preset's name or a prefix. `color`, `depth` and `info` win where given.
    """
    if color is None:
        topics = _only_camera(images, camera, namespace)
    else:
        beside_color = posixpath.join(posixpath.dirname(color), "camera_info")
        topics = _camera_of(color, images, PRESETS) or CameraTopics(color, None, beside_color)
    return replace(topics, depth=depth or topics.depth, info=info or topics.info)


def _only_camera(images: Collection[str], camera: str, namespace: str) -> CameraTopics:
    # Another namespace's camera may be another robot's, so only an explicit prefix reaches it.
    scope = camera if camera.startswith("/") else namespace
    presets = [preset for preset in PRESETS if preset.name == camera] or PRESETS
    candidates = sorted(topic for topic in images if topic.startswith(f"{scope.rstrip('/')}/"))
    cameras = [topics for color in candidates if (topics := _camera_of(color, images, presets))]
    if len(cameras) > 1:
        raise InputError(
            f"There are several cameras: {', '.join(topics.color for topics in cameras)}. Choose "
            f"one by the start of its topics, as in camera:={posixpath.dirname(cameras[0].color)}."
        )
    if not cameras:
        kind = "known" if camera in (AUTO, scope) else camera
        raise InputError(
            f"No {kind} camera is under {scope}. Image topics: "
            f"{', '.join(sorted(images)) or 'none'}."
        )
    return cameras[0]


def _camera_of(
    color: str, images: Collection[str], presets: Collection[Preset]
) -> CameraTopics | None:
    guesses = []
    for preset in presets:
        if not color.endswith(f"/{preset.color}"):
            continue
        prefix = color.removesuffix(preset.color)
        topics = CameraTopics(color, None, prefix + preset.info, preset.depth_cure)
        if (depth := prefix + preset.depth) in images:
            return replace(topics, depth=depth) if preset.registered else topics
        if not preset.needs_depth_to_match:
            guesses.append(topics)
    if not guesses:
        return None
    # Without depth, drivers that name their colour alike cannot be told apart.
    return replace(guesses[0], depth_cure=" ".join(guess.depth_cure for guess in guesses))
