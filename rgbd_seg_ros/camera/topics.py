"""Choosing a camera's topics among those of a graph or a bag."""

import posixpath
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from rgbd_seg_ros.camera.presets import PRESETS, Preset
from rgbd_seg_ros.core.errors import InputError, Setting
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.pipeline.settings import AUTO

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
CAMERA_NAMES = (AUTO, *dict.fromkeys(preset.name for preset in PRESETS))

# image_transport's endings, the cheapest and least lossy first.
_COLOR_TRANSPORTS = ("", "/compressed", "/zstd")
_DEPTH_TRANSPORTS = ("", "/compressedDepth", "/zstd", "/compressed")
# Words in the last two parts of a name, by what they tell. The first that matches wins.
_ROLE_WORDS = {
    "other": r"ir|infra\w*|thermal|disparity|confidence|labels?|mask|overlay|debug",
    "depth": "depth",
    "color": "rgba?|colou?r",
}
_MOST_SAMPLED = 16

Sampler = Callable[[str], Message | None]
"""Gives one of a topic's images, if it has one yet."""


@dataclass(frozen=True)
class CameraTopics:
    color: str
    depth: str | None
    info: str
    depth_fix: str = ""
    """The driver's switch for registered depth, if the driver is known."""
    depth_info: str | None = None
    """The depth camera's CameraInfo, which serves to register depth."""
    registered: bool = True
    """False where the topic's name tells that it is not. Otherwise, frame ids decide."""
    simulated: bool = False

    def __str__(self) -> str:
        depth = self.depth or "nowhere"
        return (
            f"Reading colour from {self.color}, depth from {depth} and CameraInfo from {self.info}."
        )


def base_topic(topic: str) -> str:
    """Without its transport's ending."""
    parent, last = posixpath.split(topic)
    return parent if f"/{last}" in _DEPTH_TRANSPORTS else topic


def is_rectified(topic: str) -> bool:
    """As in image_color_rect and rect/image. A RealSense's image_rect_raw keeps its distortion."""
    *_, folder, name = ["", *base_topic(topic).split("/")]
    named_so = folder == "rect" or any(word.startswith("rect") for word in name.split("_"))
    return named_so and name != "image_rect_raw"


def check_camera(camera: str) -> None:
    if camera.lower() not in CAMERA_NAMES and not camera.startswith("/"):
        raise InputError(
            f"There is no camera {camera!r}. Use one of {', '.join(CAMERA_NAMES)}, or the start "
            "of the camera's topic names, such as /camera/left."
        )


def choose_topics(
    types: Mapping[str, str],
    camera: str = AUTO,
    *,
    namespace: str = "/",
    sample: Sampler = lambda _: None,
    color: str | None = None,
    depth: str | None = None,
    camera_info: str | None = None,
    depth_camera_info: str | None = None,
) -> CameraTopics:
    """The one camera among these topics, which are given with their types.

    `camera` is "auto", a preset's name or a prefix. The last four win where they are given.
    """
    # Another namespace's camera may be another robot's, so only an explicit prefix reaches it.
    search = _Search(types, camera if camera.startswith("/") else namespace, sample)
    if color:
        color = search.on_offer(color, _COLOR_TRANSPORTS) or color
        topics = search.preset_of(color, PRESETS) or search.unknown_driver(color, None)
    else:
        topics = search.only_camera(camera)
    if depth:
        depth = search.on_offer(depth, _DEPTH_TRANSPORTS) or depth
        topics = replace(topics, depth=depth, registered=True)
    elif not topics.depth and (pair := search.lone_pair(topics.color)):
        topics = replace(topics, depth=pair[1])
    info = camera_info or topics.info
    # Beside some drivers' depth lies colour's CameraInfo, which must not pass for depth's own.
    if not depth_camera_info and topics.depth and search.info_of(topics.depth, "depth") != info:
        depth_camera_info = search.info_of(topics.depth, "depth")
    return replace(topics, info=info, depth_info=depth_camera_info or None)


def _role_by_name(topic: str) -> str | None:
    name = " ".join(topic.casefold().split("/")[-2:]).replace("_", " ")
    return next((role for role, w in _ROLE_WORDS.items() if re.search(rf"\b({w})\b", name)), None)


class _Search:
    def __init__(self, types: Mapping[str, str], scope: str, sample: Sampler) -> None:
        self._types, self._scope, self._sample = types, scope, sample
        self._images = {topic for topic, kind in types.items() if kind in IMAGE_TYPES}
        self._bases = sorted({*map(base_topic, filter(self._in_scope, self._images))})

    def on_offer(self, base: str, transports: tuple[str, ...]) -> str | None:
        return next((base + ending for ending in transports if base + ending in self._images), None)

    def info_of(self, image: str, role: str) -> str:
        """The one beside the image, or else the only one that could be its own."""
        beside = posixpath.join(posixpath.dirname(base_topic(image)), "camera_info")
        # One that lies beside another camera's images belongs to those.
        taken = {*map(posixpath.dirname, self._bases)} - {"/", posixpath.dirname(beside)}
        fitting = [
            topic
            for topic, kind in self._types.items()
            if kind == INFO_TYPE and self._in_scope(topic) and posixpath.dirname(topic) not in taken
            if (_role_by_name(topic) or "color") == role
        ]
        # A lone /camera_info lies beside depth too, but is colour's.
        is_own = beside in self._types and (_role_by_name(beside) or "color") == role
        return fitting[0] if len(fitting) == 1 and not is_own else beside

    def only_camera(self, camera: str) -> CameraTopics:
        named = [preset for preset in PRESETS if preset.name == camera.lower()]
        colors = filter(None, (self.on_offer(base, _COLOR_TRANSPORTS) for base in self._bases))
        found = [topics for color in colors if (topics := self.preset_of(color, named or PRESETS))]
        # An OAK's preview is a second colour topic of the same camera.
        folders = {posixpath.dirname(base_topic(topics.color)) for topics in found}
        cameras = [
            topics
            for topics in found
            if base_topic(topics.color).rpartition("/preview/")[0] not in folders
        ]
        if len(cameras) > 1:
            raise InputError(
                f"There are several cameras: {', '.join(topics.color for topics in cameras)}. Set ",
                Setting("camera"),
                " to the start of one camera's topics, such as "
                f"{posixpath.dirname(base_topic(cameras[0].color))}.",
            )
        if cameras:
            return cameras[0]
        if not named and (pair := self.lone_pair()):
            return self.unknown_driver(*pair)
        for topic in filter(self._in_scope, sorted(self._types)):
            if self._types[topic].endswith("/FFMPEGPacket"):
                remaps = f"-r in/ffmpeg:={topic} -r out:={topic.removesuffix('/ffmpeg')}"
                raise InputError(
                    f"{topic} holds video packets, which must be decoded first. Run: ros2 run "
                    "image_transport republish ffmpeg raw --ros-args -p in_transport:=ffmpeg "
                    f"-p out_transport:=raw {remaps} (it needs ffmpeg_image_transport)."
                )
        raise InputError(
            f"No {camera if named else 'known'} camera is under {self._scope}. Image topics: "
            f"{', '.join(sorted({*map(base_topic, self._images)})) or 'none'}."
        )

    def preset_of(self, color: str, presets: Collection[Preset]) -> CameraTopics | None:
        guesses = []
        for preset in presets:
            if not base_topic(color).endswith(f"/{preset.color}"):
                continue
            prefix, simulated = (
                base_topic(color).removesuffix(preset.color),
                preset.name == "gazebo",
            )
            topics = CameraTopics(color, None, prefix + preset.info, preset.depth_fix)
            for name, registered in ((preset.depth, True), (preset.unregistered_depth, False)):
                if name and (depth := self.on_offer(prefix + name, _DEPTH_TRANSPORTS)):
                    return replace(topics, depth=depth, registered=registered, simulated=simulated)
            if not preset.needs_depth_to_match:
                guesses.append(topics)
        # Without depth, drivers that name their colour alike cannot be told apart.
        fixes = " ".join(guess.depth_fix for guess in guesses)
        return replace(guesses[0], depth_fix=fixes) if guesses else None

    def unknown_driver(self, color: str, depth: str | None) -> CameraTopics:
        return CameraTopics(color, depth, self.info_of(color, "color"))

    def lone_pair(self, color: str | None = None) -> tuple[str, str] | None:
        """The only colour and the only depth topic, by their names or else by their encodings."""
        roles = {base: _role_by_name(base) for base in self._bases}
        if color:
            roles[base_topic(color)] = "color"
        unnamed = [base for base, role in roles.items() if role is None]
        if not {"color", "depth"} <= {*roles.values()} and len(unnamed) <= _MOST_SAMPLED:
            roles |= {base: self._role_by_encoding(base) for base in unnamed}
        colors, depths = ([b for b in roles if roles[b] == role] for role in ("color", "depth"))
        if len(colors) == len(depths) == 1 and (
            color := color or self.on_offer(colors[0], _COLOR_TRANSPORTS)
        ):
            return color, self.on_offer(depths[0], _DEPTH_TRANSPORTS) or depths[0]
        return None

    def _role_by_encoding(self, base: str) -> str | None:
        if (image := self._sample(self.on_offer(base, _DEPTH_TRANSPORTS) or base)) is None:
            return None
        encoding = image.format if hasattr(image, "format") else image.encoding
        if encoding.startswith(("16UC1", "32FC1", "mono16")):
            return "depth"
        return "other" if encoding.startswith(("mono8", "8UC1")) else "color"

    def _in_scope(self, topic: str) -> bool:
        return topic.startswith(f"{self._scope.rstrip('/')}/")
