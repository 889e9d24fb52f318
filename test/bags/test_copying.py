import math

import pytest
from recordings import (
    COLOR,
    INFO,
    MCAP,
    START,
    camera_events,
    ros1_types,
    run_sql,
    static_tf,
    write_ros1,
    write_ros2,
)
from rosbags.convert.converter import default_message
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability
from rosbags.typesys import get_types_from_msg

from rgbd_seg_ros.bags.copying import Copier
from rgbd_seg_ros.bags.message_types import TYPES
from rgbd_seg_ros.bags.recording import open_recording
from rgbd_seg_ros.bags.writer import new_bag

EVENTS = [(START, "/tf_static", static_tf("a", "b", 0.5)), *camera_events(2)]


def copied(source):
    with open_recording(source) as recording, new_bag(source.with_name("copy")) as bag:
        Copier(recording, {each.topic for each in recording.connections}, bag).copy_until(math.inf)
    return source.with_name("copy")


def raw(path):
    with AnyReader([path]) as reader:
        return [(each.topic, each.msgtype, time, data) for each, time, data in reader.messages()]


def latched(reader):
    return {
        each.topic
        for each in reader.connections
        for qos in each.ext.offered_qos_profiles
        if qos.durability == QosDurability.TRANSIENT_LOCAL
    }


@pytest.mark.parametrize("how", [{}, {"storage": MCAP}, {"compression": "message"}])
def test_ros2_messages_keep_their_bytes(tmp_path, how):
    source = write_ros2(tmp_path / "bag", EVENTS, **how)
    assert raw(copied(source)) == raw(source)


def test_a_type_with_no_definition_is_still_copied(tmp_path):
    secret = (START, "/secret", TYPES.build("std_msgs/msg/String", data="x"))
    source = write_ros2(tmp_path / "bag", [secret, *EVENTS])
    data = raw(source)[0][3]
    run_sql(source, "DROP TABLE message_definitions; UPDATE topics SET type = 'a/msg/B' WHERE id=1")
    assert raw(copied(source))[0] == ("/secret", "a/msg/B", START, data)


def test_ros1_messages_become_ros2_ones(tmp_path):
    store = ros1_types()
    store.register(get_types_from_msg("Header header\nfloat32 volts", "robot/msg/Battery"))
    others = []
    for topic, kind, field, value in (
        ("/marker", "visualization_msgs/msg/Marker", "text", "here"),
        ("robot/2nd battery", "robot/msg/Battery", "volts", 12),
    ):
        setattr(message := default_message(store, kind), field, value)
        others.append((START, topic, (kind, store.serialize_ros1(message, kind))))
    source = write_ros1(tmp_path / "old.bag", EVENTS + others, latched=[INFO], store=store)
    with AnyReader([copied(source)]) as reader:
        last = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
        assert latched(reader) == {INFO, "/tf_static"}
    assert last[INFO].k[0] == 64
    assert not hasattr(last[COLOR].header, "seq")
    assert (last["/marker"].text, last["/marker"].texture_resource) == ("here", "")
    assert last["/robot/_2nd_battery"].volts == 12
    assert last["/tf_static"].transforms[0].transform.translation.x == 0.5
