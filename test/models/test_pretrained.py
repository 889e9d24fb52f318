import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from rgbd_seg_ros.core.errors import ModelError
from rgbd_seg_ros.models.pretrained import PRETRAINED


def test_an_encoder_with_another_hash_is_refused():
    with pytest.raises(ModelError, match=r"corrupt.*Delete .*models--timm--vit_small"):
        replace(PRETRAINED["vits"], sha256="0" * 64).fetch()


def test_no_network_on_first_use_gives_one_message_with_the_cure(tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        environment = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": hub, "HF_HUB_OFFLINE": "0"}
        run = subprocess.run(
            [sys.executable, "-m", "rgbd_seg_ros", "demo", tmp_path / "demo.png"],
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
    assert run.returncode == 1
    (message,) = run.stderr.splitlines()
    assert "Connect to the network once, or run `rgbd-seg export`" in message
