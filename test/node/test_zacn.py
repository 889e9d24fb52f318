"""In `zacn`, intrinsics do nothing but place the sampling grid."""

from dataclasses import replace

import numpy as np
import pytest
from node.harness import Camera, Viewer, messages_of, preset_topics, started

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.camera.frames import FrameDecoder
from rgbd_seg_ros.camera.pairing import Pair
from rgbd_seg_ros.camera.topics import CameraTopics
from rgbd_seg_ros.camera.transforms import Transforms
from rgbd_seg_ros.messages.images import labels_from_message
from rgbd_seg_ros.ops import DepthAdaptedConv2d
from rgbd_seg_ros.pipeline.settings import CameraSettings

LENSES = [(400.0, 400.0), (800.0, 400.0), (400.0, 800.0)]


def through(lens, frame):
    return replace(frame, intrinsics=replace(frame.intrinsics, fx=lens[0], fy=lens[1]))


def test_the_nodes_labels_follow_each_camera_info(peer, room):
    segmenter, answers = Segmenter("zacn"), set()
    with started(model="zacn", camera="/zacn") as process:
        camera = Camera(peer, preset_topics("/zacn")).wait_until_read()
        labels = Viewer(peer, "/segmentation/label", process)
        for frame in (through(lens, room) for lens in LENSES):
            expected = segmenter(frame.color, frame.depth, frame.intrinsics).labels

            def matches(image, expected=expected):
                return np.array_equal(labels_from_message(image), expected)

            answers.add(labels.answer(camera, messages_of(frame), matches).data.tobytes())
    assert len(answers) == len(LENSES)


@pytest.mark.parametrize("metres", [1.0, 4.0])
def test_camera_info_sets_the_spacing_of_the_sampling_grid(room, metres):
    segmenter = Segmenter("zacn", tuned=False)
    network, grids = segmenter.model.network, []
    layer = network.decoder.refine[0][0]
    assert isinstance(layer, DepthAdaptedConv2d)
    layer.register_forward_pre_hook(lambda _, inputs: grids.append(layer.positions(*inputs)))
    wall = replace(room, depth=np.full(room.size, metres, np.float32))
    for lens in LENSES:
        pair = Pair(*messages_of(through(lens, wall)))
        frame = FrameDecoder(CameraTopics(*preset_topics("/zacn")), CameraSettings(), Transforms())(
            pair
        )
        segmenter(frame.color, frame.depth, frame.intrinsics)
        taps, fx = grids[-1][0, 48, 64], lens[0] * 128 / 640
        assert float(taps[5, 0] - taps[4, 0]) == pytest.approx(
            network.config.grid_spacing * fx / metres, rel=1e-3
        )
