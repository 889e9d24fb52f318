"""Copying a recording's topics into a ROS 2 bag."""

import logging
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial

from rosbags.convert.converter import is_same_wireformat, migrate_bytes
from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinitionFormat, Qos
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)
from rosbags.typesys.store import Typestore

from rgbd_seg_ros.bags.decoding import DECODING_ERRORS, TF_TYPES, payload
from rgbd_seg_ros.bags.message_types import typestore
from rgbd_seg_ros.bags.recording import Recording
from rgbd_seg_ros.bags.storage.base import is_ros1
from rgbd_seg_ros.bags.writer import LATCHED, BagWriter, MessageType

_logger = logging.getLogger(__name__)

_ToCdr = Callable[[memoryview], memoryview]
_BAD_DEFINITION = (TypesysError, KeyError)


class Copier:
    """Copies `topics` into `bag`, up to a time, so that it keeps pace with another writer."""

    def __init__(self, recording: Recording, topics: Collection[str], bag: BagWriter) -> None:
        self._bag = bag
        self.damaged = 0
        self._plans: dict[tuple[str, str], tuple[str, str, _ToCdr]] = {}
        # One of a topic's publishers may have latched it while another did not.
        for each in sorted(recording.connections, key=lambda each: not _qos(each)):
            if each.topic not in topics or (each.topic, each.msgtype) in self._plans:
                continue
            try:
                kind, to_cdr = _from_ros1(each) if is_ros1(each) else (_ros2_type(each), memoryview)
            except _BAD_DEFINITION:
                _logger.warning("Leaving out %s: its type's definition is damaged.", each.topic)
                continue
            topic = _ros2_name(each.topic)
            bag.add_topic(topic, kind, _qos(each))
            self._plans[each.topic, each.msgtype] = topic, kind.name, to_cdr
        self._records = recording.records(topics)
        self._next = next(self._records, None)

    def next_time(self) -> int | None:
        return self._next.time if self._next else None

    def copy_until(self, nanoseconds: float) -> None:
        while (record := self._next) and record.time <= nanoseconds:
            if plan := self._plans.get((record.topic, record.connection.msgtype)):
                topic, typename, to_cdr = plan
                try:
                    self._bag.write_cdr(topic, typename, to_cdr(payload(record)), record.time)
                except DECODING_ERRORS:
                    self.damaged += 1
            self._next = next(self._records, None)


def _ros2_name(topic: str) -> str:
    """ROS 2 allows no space in a name, and no digit after a slash."""
    return re.sub(r"[^\w/]|(?<=/)(?=\d)", "_", topic, flags=re.ASCII)


def _qos(connection: Connection) -> Sequence[Qos]:
    ext = connection.ext
    if isinstance(ext, ConnectionExtRosbag2):
        offered = ext.offered_qos_profiles
    else:
        offered = [LATCHED] if ext.latching else []
    return offered or ([LATCHED] if connection.topic == "/tf_static" else [])


def _own_types(connection: Connection) -> Typestore:
    store, definition = get_typestore(Stores.EMPTY), connection.msgdef
    if definition.format == MessageDefinitionFormat.MSG:
        store.register(get_types_from_msg(definition.data, connection.msgtype))
    else:
        for idl in filter(None, re.split(r"={80}\nIDL: .*\n", definition.data)):
            store.register(get_types_from_idl(idl))
    return store


def _ros2_type(connection: Connection) -> MessageType:
    name, definition = connection.msgtype, connection.msgdef.data
    if not definition:
        return MessageType.of(name, typestore()) if name in typestore().types else MessageType(name)
    try:
        digest = connection.digest or _own_types(connection).hash_rihs01(name)
    except _BAD_DEFINITION:
        return MessageType(name)
    return MessageType(name, definition, digest)


def _from_ros1(connection: Connection) -> tuple[MessageType, _ToCdr]:
    """A standard type takes its ROS 2 layout, and any other keeps its own."""
    old_name, old = connection.msgtype, _own_types(connection)
    name = TF_TYPES[0] if old_name in TF_TYPES else old_name
    new = get_typestore(Stores.ROS2_HUMBLE)
    new.register({key: value for key, value in old.fielddefs.items() if key not in new.fielddefs})
    kind = MessageType.of(name, new)
    if is_same_wireformat(old, new, old_name, name):
        return kind, partial(new.ros1_to_cdr, typename=name)
    return kind, partial(migrate_bytes, old, new, old_name, name, {}, src_is2=False, dst_is2=True)
