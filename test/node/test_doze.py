import rclpy
from node.harness import wait_for
from std_msgs.msg import Header

from rgbd_seg_ros.node.doze import Doze


def test_messages_wait_unread_until_they_are_needed(peer, prefix):
    needs, received = [], []
    doze = Doze(lambda: bool(needs))
    peer.create_subscription(Header, prefix, received.append, 5, callback_group=doze)
    publisher = peer.create_publisher(Header, prefix, 5)
    wait_for(publisher.get_subscription_count)
    assert doze.start()
    publisher.publish(Header(frame_id="kept"))
    rclpy.spin_once(peer, timeout_sec=0.1)
    assert not received
    needs.append("labels")
    assert not doze.start()
    assert wait_for(lambda: received, node=peer)[0].frame_id == "kept"
