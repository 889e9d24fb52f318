from dataclasses import replace

import numpy as np

from rgbd_seg_ros import UNLABELLED, Intrinsics, Segmentation
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.outputs.cloud import labelled_cloud
from rgbd_seg_ros.sim.room import render_room, sweep_pose


def test_the_floors_points_lie_on_the_floor_through_a_distorting_lens():
    room = render_room(
        Intrinsics(130, 131, 80, 58, distortion=(0.15, -0.05, 0.002, 0, 0)), 160, 120
    )
    labels, depth = room.labels.copy(), room.depth.copy()
    labels[0, 0], depth[0, 1] = UNLABELLED, np.inf
    cloud = labelled_cloud(replace(room, depth=depth), Segmentation(labels, labels, NYUDV2_CLASSES))
    floor = cloud[labels == 2]
    heights = sweep_pose(0)[2] @ [floor["x"], floor["y"], floor["z"], np.ones(len(floor))]
    assert abs(heights).max() < 0.002
    np.testing.assert_array_equal(cloud["label"], labels)
    assert np.isnan(cloud[0, 1].tolist()[:3]).all()
    packed = cloud["rgb"].view(np.uint32)
    assert (packed[labels == 2] == int.from_bytes(bytes(NYUDV2_CLASSES.colors[1]), "big")).all()
    assert packed[0, 0] == int.from_bytes(room.color[0, 0].tobytes(), "big")
