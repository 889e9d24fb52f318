import pytest
from rosbags.typesys import get_types_from_msg

from rgbd_seg_ros.bags.message_types import DEFINITIONS


@pytest.mark.parametrize("typename", DEFINITIONS)
def test_definitions_equal_the_msg_files(typename, pytestconfig):
    file = pytestconfig.rootpath / f"{typename.removeprefix('rgbd_seg_ros/')}.msg"
    expected = get_types_from_msg(file.read_text(), typename)
    assert get_types_from_msg(DEFINITIONS[typename], typename) == expected
