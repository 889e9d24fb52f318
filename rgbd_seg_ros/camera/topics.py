"""Choosing a camera's topics among those of a graph or a bag."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, replace

from rgbd_seg_ros.camera.presets import PRESETS, Preset
from rgbd_seg_ros.core.errors import InputError

AUTO = "auto"
CAMERA_NAMES = (AUTO, *(preset.name for preset in PRESETS))

# image_transport's endings, the cheapest and least lossy first.
_COLOR_TRANSPORTS = ("", "/compressed", "/zstd")
_DEPTH_TRANSPORTS = ("", "/compressedDepth", "/zstd", "/compressed")


@dataclass(frozen=True)
class CameraTopics:
    color: str
    depth: str | None
    info: str
    depth_cure: str = ""
    """The driver's switch for registered depth, if the driver is known."""
    depth_info: str | None = None
    """The depth camera's CameraInfo, which serves to register depth."""
    registered: bool = True
    """False where the topic's name tells that it is not. Otherwise, frame ids decide."""


def base_topic(topic: str) -> str:
    """Without its transport's ending."""
    parent, last = posixpath.split(topic)
    return parent if f"/{last}" in _DEPTH_TRANSPORTS else topic


def is_rectified(topic: str) -> bool:
    """As in image_rect_raw, image_color_rect and rect/image."""
    *_, folder, name = ["", *base_topic(topic).split("/")]
    return folder == "rect" or any(word.startswith("rect") for word in name.split("_"))


def check_camera(camera: str) -> None:
    if camera.lower() not in CAMERA_NAMES and not camera.startswith("/"):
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
    depth_info: str | None = None,
) -> CameraTopics:
    """The one camera among these Image and CompressedImage topics.

    `camera` is "auto", a preset's name or a prefix. The last four win where they are given.
    """
    if color is None:
        topics = _only_camera(images, camera, namespace)
    else:
        color = _on_offer(color, images, _COLOR_TRANSPORTS) or color
        topics = _camera_of(color, images, PRESETS) or CameraTopics(color, None, _info_of(color))
    if depth is not None:
        depth = _on_offer(depth, images, _DEPTH_TRANSPORTS) or depth
        topics = replace(topics, depth=depth, registered=True)
    info = info or topics.info
    # Beside some drivers' depth lies colour's CameraInfo, which must not pass for depth's own.
    if depth_info is None and topics.depth and _info_of(topics.depth) != info:
        depth_info = _info_of(topics.depth)
    return replace(topics, info=info, depth_info=depth_info)


def _info_of(image: str) -> str:
    return posixpath.join(posixpath.dirname(base_topic(image)), "camera_info")


def _on_offer(base: str, images: Collection[str], transports: tuple[str, ...]) -> str | None:
    return next((base + ending for ending in transports if base + ending in images), None)


def _only_camera(images: Collection[str], camera: str, namespace: str) -> CameraTopics:
    # Another namespace's camera may be another robot's, so only an explicit prefix reaches it.
    scope = camera if camera.startswith("/") else namespace
    presets = [preset for preset in PRESETS if preset.name == camera.lower()] or PRESETS
    bases = {base_topic(topic) for topic in images if topic.startswith(f"{scope.rstrip('/')}/")}
    colors = filter(None, (_on_offer(base, images, _COLOR_TRANSPORTS) for base in sorted(bases)))
    cameras = [topics for color in colors if (topics := _camera_of(color, images, presets))]
    if len(cameras) > 1:
        start = posixpath.dirname(base_topic(cameras[0].color))
        raise InputError(
            f"There are several cameras: {', '.join(topics.color for topics in cameras)}. Choose "
            f"one by the start of its topics, as in camera:={start}."
        )
    if not cameras:
        kind = "known" if camera.lower() in (AUTO, scope.lower()) else camera
        raise InputError(
            f"No {kind} camera is under {scope}. Image topics: "
            f"{', '.join(sorted(set(map(base_topic, images)))) or 'none'}."
        )
    return cameras[0]


def _camera_of(
    color: str, images: Collection[str], presets: Collection[Preset]
) -> CameraTopics | None:
    guesses = []
    for preset in presets:
        if not base_topic(color).endswith(f"/{preset.color}"):
            continue
        prefix = base_topic(color).removesuffix(preset.color)
        topics = CameraTopics(color, None, prefix + preset.info, preset.depth_cure)
        for name, registered in ((preset.depth, True), (preset.unregistered_depth, False)):
            if name and (depth := _on_offer(prefix + name, images, _DEPTH_TRANSPORTS)):
                return replace(topics, depth=depth, registered=registered)
        if not preset.needs_depth_to_match:
            guesses.append(topics)
    if not guesses:
        return None
    # Without depth, drivers that name their colour alike cannot be told apart.
    return replace(guesses[0], depth_cure=" ".join(guess.depth_cure for guess in guesses))
