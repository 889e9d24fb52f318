import pytest

rclpy = pytest.importorskip("rclpy", reason="these need ROS 2: run `make test`")
pytest.importorskip("rgbd_seg_ros.msg", reason="these need the built package: run `make test`")


@pytest.fixture(scope="session", autouse=True)
def ros():
    from rgbd_seg_ros.node.process import start_ros
    from rgbd_seg_ros.node.transport import isolate

    isolate()
    start_ros()
    # Keeps one participant alive, so that tests do not each pay for discovery.
    anchor = rclpy.create_node("anchor")
    yield
    anchor.destroy_node()
    rclpy.shutdown()


@pytest.fixture
def peer():
    node = rclpy.create_node("peer")
    yield node
    node.destroy_node()


@pytest.fixture(scope="session")
def segmenter():
    from rgbd_seg_ros import Segmenter

    return Segmenter()


@pytest.fixture(scope="session")
def room():
    from rgbd_seg_ros.sim.room import render_room

    return render_room()


@pytest.fixture(scope="session")
def with_depth(segmenter, room):
    return segmenter(room.color, room.depth, room.intrinsics)


@pytest.fixture(scope="session")
def without_depth(segmenter, room, with_depth):
    result = segmenter(room.color, None, room.intrinsics)
    assert (result.confidence != with_depth.confidence).any()
    return result


@pytest.fixture
def prefix(request):
    """Topic names of the test's own, so that no earlier camera is mistaken for its one."""
    return "/" + "".join(letter for letter in request.node.name if letter.isalnum())
