import numpy as np
import pytest
from node.harness import Camera, Viewer, messages_of, preset_topics, started

from rgbd_seg_ros.messages.images import labels_from_message

pytest.importorskip("message_filters", reason="ROS 2 from PyPI has no message_filters")
pytest.importorskip("cv_bridge")


def test_the_classic_node_gives_the_segmenters_labels_and_outlives_a_bad_frame(
    peer, room, with_depth
):
    with started("-r", "__ns:=/classic", executable="minimal_node") as process:
        camera = Camera(peer, preset_topics("/classic")).wait_until_read()
        labels = Viewer(peer, "/classic/segmentation/label", process)
        broken = messages_of(room)
        broken[0].encoding = "nonsense"
        labels.wait_for(lambda: camera.publish(broken) or process.said("Skipping a frame"))
        answer = labels.answer(camera, messages_of(room))
    np.testing.assert_array_equal(labels_from_message(answer), with_depth.labels)
    assert process.exit_status() == 0
