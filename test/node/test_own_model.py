"""From a raw bag to one's own model in the node, by the commands in the docs."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
from devices import needs_onnx_export
from node.harness import Camera, Viewer, messages_of, preset_topics, started
from PIL import Image
from recordings import START, frame_events, write_ros2

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.core.depth import depth_in_millimetres
from rgbd_seg_ros.messages.images import labels_from_message

RED, CONE = (255, 40, 0), 2


def with_cone(room, left):
    color = np.roll(room.color, left // 3, axis=1)
    color[300:420, left : left + 90] = RED
    return replace(room, color=color, depth=depth_in_millimetres(room.depth))


@needs_onnx_export
def test_a_new_class_reaches_the_node_as_onnx(peer, prefix, room, tmp_path):
    def rgbd_seg(line):
        subprocess.run(
            [sys.executable, "-m", "rgbd_seg_ros", *line.split()], cwd=tmp_path, check=True
        )

    frames = (frame_events(with_cone(room, 90 * n), START + n * 10**9) for n in range(6))
    write_ros2(tmp_path / "run1", [event for events in frames for event in events])
    (tmp_path / "classes.txt").write_text("background\nfloor\ncone\n")
    rgbd_seg("convert run1 drafts --classes classes.txt")
    for path in (tmp_path / "drafts/labels").iterdir():
        cone = (np.array(Image.open(tmp_path / "drafts/images" / path.name)) == RED).all(2)
        draft = Image.open(path)
        draft.paste(CONE, mask=Image.fromarray(cone))
        draft.save(path)
    rgbd_seg("convert drafts my_bag")
    rgbd_seg(
        "train my_bag my.safetensors --set details=[fast] --set epochs=20 --set cached_views=3"
    )
    rgbd_seg("export my.onnx --model my.safetensors --detail fast")

    frame = with_cone(room, 220)
    with started(model=tmp_path / "my.onnx") as process:
        camera = Camera(peer, preset_topics(prefix)).wait_until_read()
        viewer = Viewer(peer, "/segmentation/label", process)
        labels = labels_from_message(viewer.answer(camera, messages_of(frame)))
    cone = (frame.color == RED).all(2)
    assert ((labels == CONE) & cone).sum() / ((labels == CONE) | cone).sum() > 0.6
    without = Segmenter(tmp_path / "my.safetensors", "fast")(
        room.color, room.depth, room.intrinsics
    )
    assert (without.labels == CONE).mean() < 0.005
    assert without.classes.names == ("background", "floor", "cone")
