import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.bags.message_types import BagMessageTypes, typestore
from rgbd_seg_ros.core.classes import ClassTable, SemanticClass
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.messages.class_table import class_table_message, classes_from_message

TYPENAME = "rgbd_seg_ros/msg/ClassTable"
entries = st.builds(
    SemanticClass, st.integers(0, 254), st.text("abé 椅"), st.tuples(*[st.integers(0, 255)] * 3)
)


@given(st.lists(entries, min_size=1, unique_by=(lambda e: e.id, lambda e: e.name)))
def test_round_trip_over_the_wire(entries):
    classes = ClassTable(tuple(entries))
    data = typestore().serialize_cdr(class_table_message(BagMessageTypes(), classes), TYPENAME)
    assert classes_from_message(typestore().deserialize_cdr(data, TYPENAME)) == classes


def test_a_repeated_id_is_refused():
    message = class_table_message(BagMessageTypes(), NYUDV2_CLASSES)
    message.classes[1].id = 1
    with pytest.raises(InputError, match="id 1 is used twice"):
        classes_from_message(message)
