import os

import numpy as np
from node.chaos import kill_and_restart


def test_labels_come_again_after_the_node_or_the_camera_is_killed(peer):
    # A killed process leaves its shared memory behind, so these get none of the large kind.
    env = os.environ | {"FASTDDS_BUILTIN_TRANSPORTS": "DEFAULT"}
    env = {name: value for name, value in env.items() if not name.endswith("_PROFILES_FILE")}
    for _, labels in kill_and_restart(peer, ["segmentation", "sim_camera"], 2, env):
        # The room's largest classes, whichever way the camera faces.
        assert {1, 2} <= {*np.unique(labels)}
        assert labels.shape == (480, 640)
