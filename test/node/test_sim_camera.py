import numpy as np
from node.harness import Viewer, started
from sensor_msgs.msg import CameraInfo

from rgbd_seg_ros.camera.topics import choose_topics
from rgbd_seg_ros.messages.camera_info import intrinsics_from_message
from rgbd_seg_ros.messages.images import color_from_message, depth_from_message


def test_publishes_registered_frames_on_topics_that_are_found(peer, room):
    topics = choose_topics(
        {f"/robot/sim_camera/{name}": "sensor_msgs/msg/Image" for name in ("color", "depth")}
    )
    with started("-r", "__ns:=/robot", executable="sim_camera_node", rate=10.0) as process:
        colors, depths = (Viewer(peer, topic, process) for topic in (topics.color, topics.depth))
        infos = Viewer(peer, topics.info, process, CameraInfo)

        def whole_frame():
            sets = ((c, depths.under(c.header), infos.under(c.header)) for c in colors.messages)
            return next(filter(all, sets), None)

        color, depth, info = colors.wait_for(whole_frame)
    assert process.exit_status() == 0
    assert color_from_message(color).shape == room.color.shape
    assert 1 < np.nanmedian(depth_from_message(depth)) < 6
    assert intrinsics_from_message(info, color.width, color.height) == room.intrinsics
