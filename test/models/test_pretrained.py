import hashlib
import os
import resource
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from hub import serving

CONTENT = bytes(range(256)) * 1000
FETCH = f"""
from rgbd_seg_ros.core.errors import ModelError
from rgbd_seg_ros.models.pretrained import Pretrained

try:
    print(Pretrained("tiny", "{hashlib.sha256(CONTENT).hexdigest()}").fetch(), end="")
except ModelError as error:
    print(error)
"""


@pytest.fixture
def hub():
    with serving(CONTENT) as hub:
        yield hub


@pytest.fixture
def start(hub, tmp_path):
    environment = os.environ | hub.environment(tmp_path / "hub")
    command = [sys.executable, "-c", FETCH]
    return partial(subprocess.Popen, command, env=environment, stdout=subprocess.PIPE, text=True)


def said(process):
    return process.communicate()[0]


def test_an_encoder_is_downloaded_once_and_again_if_it_is_damaged(hub, start):
    path = Path(said(start()))
    assert (said(start()), hub.downloads) == (str(path), 1)
    path.write_bytes(CONTENT[:-1])
    assert Path(said(start())).read_bytes() == CONTENT


def test_a_killed_download_does_not_hold_up_the_next(hub, start):
    hub.go_on.clear()
    with start() as killed:
        assert hub.halfway.wait(60)
        killed.kill()
    hub.go_on.set()
    assert Path(said(start())).read_bytes() == CONTENT


def test_an_encoder_with_another_hash_is_refused(hub, start):
    hub.content = CONTENT[::-1]
    assert "not the encoder that the models were trained on" in said(start())


def test_a_cache_that_cannot_be_written_is_named(start, tmp_path):
    (tmp_path / "hub").touch()
    assert f"{tmp_path / 'hub'} can be written" in said(start())


def test_a_full_disk_is_named_and_leaves_no_encoder(start):
    full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1000, 1000))
    assert "MB free. HF_HOME moves it" in said(start(preexec_fn=full))
    assert Path(said(start())).read_bytes() == CONTENT


def test_no_network_on_first_use_gives_one_message_with_the_fix(tmp_path):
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
