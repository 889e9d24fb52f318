"""Choosing the camera among a bag's topics."""

from collections.abc import Collection
from contextlib import suppress

from rgbd_seg_ros.bags.decoding import SDK_IMAGE_TOPIC, decode
from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.camera.topics import (
    IMAGE_TYPES,
    INFO_TYPE,
    CameraTopics,
    base_topic,
    check_camera,
    choose_topics,
)
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.messages.types import Message
from rgbd_seg_ros.pipeline.settings import InputSettings
from rgbd_seg_ros.replay.realsense import sdk_topics


def find_camera(recording: Recording, settings: InputSettings) -> CameraTopics:
    check_camera(settings.camera)
    images, infos = recording.counts(*IMAGE_TYPES), recording.counts(INFO_TYPE)
    types = {connection.topic: connection.msgtype for connection in recording.connections}
    if not images and not any(kind.endswith("/FFMPEGPacket") for kind in types.values()):
        raise InputError(
            f"{recording.path} holds no images. Its topics: {_listed(types)}. Record the "
            "camera's colour, depth and CameraInfo topics."
        )
    names = {*images, *map(base_topic, images)}
    given = {
        "color": _checked("--color", settings.color, names, "image"),
        "depth": _checked("--depth", settings.depth, names, "image"),
        "camera_info": _checked("--camera-info", settings.camera_info, infos, "CameraInfo"),
        "depth_camera_info": _checked(
            "--depth-camera-info", settings.depth_camera_info, infos, "CameraInfo"
        ),
    }

    def sample(topic: str) -> Message | None:
        with suppress(InputError):
            return next(map(decode, recording.records([topic])), None)
        return None

    sdk_images = [topic for topic in images if SDK_IMAGE_TOPIC.fullmatch(topic)]
    try:
        if sdk_images:
            given = sdk_topics(sdk_images, given)
        topics = choose_topics(types, settings.camera, namespace="/", sample=sample, **given)
    except InputError as error:
        raise InputError(
            *error.args,
            " To name the topics yourself, give --color, and --depth and --camera-info "
            f"if there are any. CameraInfo topics: {_listed(infos)}.",
        ) from error
    if topics.color not in images:
        raise InputError(
            f"--color is {topics.color}, which holds only compressed depth. Give a colour topic, "
            f"or record one. The bag's image topics: {_listed(images)}."
        )
    return topics


def describe_choice(recording: Recording, topics: CameraTopics) -> str:
    """Where a topic is lacking, also those that the user could name for it."""
    images, infos = set(recording.counts(*IMAGE_TYPES)), recording.counts(INFO_TYPE)
    text = str(topics)
    if topics.depth is None and (others := images - {topics.color}):
        text += f" For --depth, the bag has: {_listed(others)}."
    if topics.info not in infos and infos:
        text += f" For --camera-info, the bag has: {_listed(infos)}."
    return text


def _listed(topics: Collection[str]) -> str:
    return ", ".join(sorted(topics)) or "none"


def _checked(option: str, topic: str, known: Collection[str], kind: str) -> str | None:
    if not topic:
        return None
    if (topic := "/" + topic.strip().strip("/")) not in known:
        raise InputError(
            f"{option} is {topic}, but the bag has no {kind} there. Its {kind} topics: "
            f"{_listed(known)}."
        )
    return topic
