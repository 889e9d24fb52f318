"""Nodes on empty caches."""

import os
from contextlib import ExitStack

import numpy as np
from hub import serving
from node.harness import Camera, Viewer, messages_of, preset_topics, started

from rgbd_seg_ros.messages.images import labels_from_message
from rgbd_seg_ros.models.pretrained import PRETRAINED


def test_two_nodes_that_start_at_once_both_give_the_usual_labels(
    peer, prefix, room, with_depth, segmenter, tmp_path
):
    encoder = PRETRAINED["vits"].fetch()
    with serving(encoder.read_bytes()) as hub, ExitStack() as stack:
        empty = os.environ | hub.environment(tmp_path / "hub") | {"RGBD_SEG_CACHE": str(tmp_path)}
        nodes = {
            name: stack.enter_context(started("-r", f"__node:={name}", camera=prefix, env=empty))
            for name in ("left", "right")
        }
        camera = Camera(peer, preset_topics(prefix))
        for name, node in nodes.items():
            label = Viewer(peer, f"/{name}/label", node).answer(camera, messages_of(room))
            assert node.said(f"Ready: dcanet, {segmenter.runtime}")
            np.testing.assert_array_equal(labels_from_message(label), with_depth.labels)
            assert not node.said("[ERROR]") + node.said("cache")
    assert not [*tmp_path.rglob(".partial-*")]
