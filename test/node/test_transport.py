import os
from pathlib import Path
from unittest import mock

import pytest

from rgbd_seg_ros.node.transport import (
    allow_large_images,
    best_effort_advice,
    isolate,
    large_image_profile,
)

PROFILE, _ = large_image_profile()


def environment_after(action, **variables):
    variables["AMENT_PREFIX_PATH"] = os.environ["AMENT_PREFIX_PATH"]
    with mock.patch.dict(os.environ, variables, clear=True):
        action()
        return dict(os.environ)


@pytest.mark.parametrize(
    ("variables", "reaches_network"),
    [
        ({}, True),
        ({"ROS_LOCALHOST_ONLY": "1"}, False),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, False),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DISTRO": "humble"}, True),
    ],
)
def test_the_profile_keeps_the_users_reach(variables, reaches_network):
    profile = Path(environment_after(allow_large_images, **variables)[PROFILE]).read_text()
    assert ("UDPv4" in profile) == reaches_network


def test_the_users_own_transports_are_left_alone():
    assert environment_after(allow_large_images, **{PROFILE: "mine.xml"})[PROFILE] == "mine.xml"
    assert PROFILE not in environment_after(allow_large_images, FASTDDS_BUILTIN_TRANSPORTS="UDPv4")


def test_isolation_drops_the_users_domain_and_peers():
    isolated = environment_after(
        isolate, ROS_DOMAIN_ID="7", ROS_STATIC_PEERS="localhost", ROS_DISTRO="humble"
    )
    assert isolated["ROS_DOMAIN_ID"] not in ("0", "7")
    assert "ROS_STATIC_PEERS" not in isolated
    assert isolated["ROS_LOCALHOST_ONLY"] == "1"


@pytest.mark.parametrize("middleware", ["rmw_fastrtps_cpp", "rmw_cyclonedds_cpp", "rmw_zenoh_cpp"])
def test_fast_dds_is_blamed_only_where_it_runs(middleware, monkeypatch):
    name = "rgbd_seg_ros.node.transport.get_rmw_implementation_identifier"
    monkeypatch.setattr(name, lambda: middleware)
    assert ("Fast DDS" in best_effort_advice()) == ("fastrtps" in middleware)
