import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from rgbd_seg_ros.bags.message_types import DEFINITIONS, typestore
from rgbd_seg_ros.messages.outputs import OUTPUTS


@pytest.mark.parametrize("typename", DEFINITIONS)
def test_definitions_equal_the_msg_files(typename, pytestconfig):
    file = pytestconfig.rootpath / f"{typename.removeprefix('rgbd_seg_ros/')}.msg"
    expected = get_types_from_msg(file.read_text(), typename)
    assert get_types_from_msg(DEFINITIONS[typename], typename) == expected


@pytest.mark.parametrize("release", [Stores.ROS2_JAZZY, Stores.ROS2_KILTED])
@pytest.mark.parametrize("output", sorted(set(OUTPUTS) - {"segments", "objects"}))
def test_what_we_write_has_the_same_layout_in_later_releases(output, release):
    typename = OUTPUTS[output].typename
    assert typestore().hash_rihs01(typename) == get_typestore(release).hash_rihs01(typename)
