import rclpy
from node.harness import wait_for
from std_msgs.msg import Header

from rgbd_seg_ros.node.subscription import PausingGroup


def test_messages_wait_unread_until_they_are_needed(peer, prefix):
    needs, received = [], []
    group = PausingGroup(lambda: bool(needs))
    peer.create_subscription(Header, prefix, received.append, 1000, callback_group=group)
    publisher = peer.create_publisher(Header, prefix, 5)
    wait_for(publisher.get_subscription_count)
    assert group.pause(3600)
    publisher.publish(Header(frame_id="kept"))
    # A message that is sent later, to a subscription that is not paused, shows that it has come.
    others = []
    peer.create_subscription(Header, prefix, others.append, 5)
    wait_for(lambda: publisher.publish(Header(frame_id="later")) or others, node=peer)
    for _ in range(3):
        rclpy.spin_once(peer, timeout_sec=0)
    assert not received
    needs.append("labels")
    assert not group.pause(3600)
    assert wait_for(lambda: received, node=peer)[0].frame_id == "kept"
