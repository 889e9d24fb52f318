import pytest

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.sim.room import render_room


@pytest.fixture(scope="session")
def segmenter():
    return Segmenter()


@pytest.fixture(scope="session")
def room():
    return render_room()
