import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml
from ament_index_python.packages import get_package_prefix
from node.harness import wait_for
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header

from rgbd_seg_ros.messages.shapes import cloud_message
from rgbd_seg_ros.node.messages import TYPES
from rgbd_seg_ros.outputs.cloud import POINT


@pytest.mark.parametrize("body", [False, True])
def test_the_viewer_is_given_the_frame_of_the_labels_and_looks_ahead(peer, prefix, body):
    package = Path(get_package_prefix("rgbd_seg_ros"))
    starter = package / "lib/rgbd_seg_ros/in_camera_frame"
    arguments = ["-d", f"{package}/share/rgbd_seg_ros/config/segmentation.rviz"]
    arguments += ["--ros-args", "-r", f"__ns:={prefix}"]
    labels = peer.create_publisher(Image, f"{prefix}/segmentation/label", 1)
    clouds = peer.create_publisher(PointCloud2, f"{prefix}/segmentation/points", 1)
    floor = np.array([[(2, 0, -1, 0, 2) if body else (0, 1, 2, 0, 2)]], POINT)
    command = [starter, shutil.which("echo"), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:

        def opened():
            clouds.publish(cloud_message(TYPES, Header(), floor))
            labels.publish(Image(header=Header(frame_id="/oak_rgb")))
            return process.poll() is not None

        wait_for(opened)
        given = process.stdout.read().split()
    assert given[:3] + given[4:] == ["--fixed-frame", "oak_rgb", "-d", *arguments[2:]]
    view = yaml.safe_load(Path(given[3]).read_text())["Visualization Manager"]["Views"]["Current"]
    assert view["Focal Point"]["X" if body else "Z"] == 2
