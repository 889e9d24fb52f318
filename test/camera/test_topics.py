from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.camera import topics as camera_topics
from rgbd_seg_ros.camera.presets import PRESETS
from rgbd_seg_ros.camera.topics import INFO_TYPE, CameraTopics, check_camera, is_rectified
from rgbd_seg_ros.core.errors import InputError

# Every Image topic of each driver: its prefix, the colour, the registered depth, then the rest.
DRIVERS = {
    "realsense": (
        "/camera/camera",
        ["color/image_raw", "aligned_depth_to_color/image_raw", "depth/image_rect_raw"],
    ),
    "azure_kinect": (
        "",
        ["rgb/image_raw", "depth_to_rgb/image_raw", "depth/image_raw", "rgb_to_depth/image_raw"],
    ),
    "kinect_v2": (
        "/kinect2",
        ["qhd/image_color_rect", "qhd/image_depth_rect", "hd/image_color_rect", "sd/image_depth"],
    ),
    "orbbec": ("/camera", ["color/image_raw", "depth/image_raw", "ir/image_raw"]),
    "oak": ("/oak", ["rgb/image_raw", "stereo/image_raw", "rgb/image_rect"]),
    "zed": ("/zed/zed_node", ["rgb/color/rect/image", "depth/depth_registered"]),
    "zed_5_0": ("/zed/zed_node", ["rgb/image_rect_color", "depth/depth_registered"]),
    "gazebo": ("/rgbd_camera", ["image", "depth_image"]),
    "openni2": ("/camera", ["rgb/image_raw", "depth/image_raw", "depth/image", "ir/image_raw"]),
}


def choose_topics(names, *arguments, **options):
    kinds = {name: INFO_TYPE if "info" in name else "sensor_msgs/msg/Image" for name in names}
    return camera_topics.choose_topics(kinds, *arguments, **options)


def topics_of(driver, prefix=None):
    usual, names = DRIVERS[driver]
    return [f"{usual if prefix is None else prefix}/{name}" for name in names]


@pytest.mark.parametrize("driver", DRIVERS)
def test_finds_each_driver_unasked_and_by_name(driver):
    images = topics_of(driver)
    found = choose_topics(images)
    assert [found.color, found.depth] == images[:2]
    assert found.info == images[0].rpartition("/")[0] + "/camera_info"
    assert choose_topics(images, driver.upper()) == found


@given(
    driver=st.sampled_from(list(DRIVERS)),
    prefix=st.from_regex(r"(/[a-z][a-z0-9]{0,5}){0,3}", fullmatch=True),
    data=st.data(),
)
def test_prefix_and_order_do_not_matter(driver, prefix, data):
    images = topics_of(driver, prefix)
    found = choose_topics(data.draw(st.permutations([*images, "/thermal/picture"])))
    assert [found.color, found.depth] == images[:2]


@pytest.mark.parametrize(
    ("color", "depth"),
    [
        ("/kinect/image_raw", "/kinect/depth/image_raw"),
        ("/camera/color/image_raw", "/camera/depth/image_rect_raw"),
    ],
)
def test_unregistered_depth_is_taken_with_its_camera_info_and_known_as_such(color, depth):
    found = choose_topics([color, depth])
    assert (found.color, found.depth, found.registered) == (color, depth, False)
    assert found.depth_info == depth.rpartition("/")[0] + "/camera_info"


def test_compressed_topics_serve_only_where_raw_ones_are_absent():
    color, depth, _ = topics_of("realsense")
    compressed = [
        f"{topic}/{end}" for topic in (color, depth) for end in ("compressed", "compressedDepth")
    ]
    assert choose_topics([color, depth, *compressed]) == choose_topics([color, depth])
    for found in (choose_topics(compressed), choose_topics(compressed, color=color, depth=depth)):
        assert (found.color, found.depth) == (f"{color}/compressed", f"{depth}/compressedDepth")
        assert found.info == "/camera/camera/color/camera_info"


@pytest.mark.parametrize(
    ("topic", "rectified"),
    [
        ("/rgb/color/rect/image/compressed", True),
        ("/color/image_rect_raw", False),
        ("/rect_robot/direct_image", False),
    ],
)
def test_a_topics_name_tells_whether_it_is_rectified(topic, rectified):
    assert is_rectified(topic) == rectified


def test_colour_alone_names_the_switch_of_every_driver_that_it_could_be():
    fix = choose_topics(["/rgb/image_raw"]).depth_fix
    assert "Azure Kinect" in fix
    assert "OpenNI2" in fix


def test_several_cameras_are_listed_and_can_be_told_apart():
    left, left2 = topics_of("realsense", "/left"), topics_of("realsense", "/left2")
    images = left + left2 + topics_of("kinect_v2")
    with pytest.raises(InputError, match=f"several cameras.*{left[0]}, {left2[0]}"):
        choose_topics(images)
    assert choose_topics(images, "/left").color == left[0]
    assert choose_topics(images, namespace="/left2").color == left2[0]
    assert choose_topics(images, "kinect_v2").color.startswith("/kinect2")


def test_the_advice_for_several_cameras_works():
    images = topics_of("azure_kinect") + topics_of("realsense")
    with pytest.raises(InputError) as error:
        choose_topics(images)
    advice = str(error.value).partition("such as ")[2].rstrip(".")
    assert choose_topics(images, advice) == choose_topics(topics_of("realsense"))


def test_another_namespaces_camera_is_taken_only_by_its_prefix():
    images = topics_of("realsense", "/robot2")
    with pytest.raises(InputError, match=f"under /robot1.*{images[0]}"):
        choose_topics(images, namespace="/robot1")
    assert choose_topics(images, "/robot2", namespace="/robot1").color == images[0]


def test_given_topics_win():
    images = topics_of("realsense")
    assert choose_topics(images, depth="/mine").depth == "/mine"
    assert choose_topics(images, camera_info="/mine").info == "/mine"
    assert choose_topics(images, color="/usb/image") == CameraTopics(
        "/usb/image", None, "/usb/camera_info"
    )
    assert choose_topics(images + topics_of("openni2"), color=images[0]).depth == images[1]


def test_camera_names_are_checked():
    for camera in ("Auto", "/left", *(preset.name for preset in PRESETS)):
        check_camera(camera)
    with pytest.raises(InputError, match=r"'realsens'.*realsense"):
        check_camera("realsens")


@pytest.mark.parametrize(
    ("color", "depth", "info", "others"),
    [
        (
            "/c/color/image_rect_raw",
            "/c/aligned_depth_to_color/image_raw",
            "/c/color/camera_info",
            [],
        ),
        ("/rgb", "/depth", "/camera_info", []),
        ("/oakd/rgb/preview/image_raw", None, "/oakd/rgb/preview/camera_info", []),
        (
            "/oakd/rgb/preview/image_raw",
            "/oakd/stereo/image_raw",
            "/oakd/rgb/preview/camera_info",
            [],
        ),
        (
            "/oakd/rgb/preview/image_raw",
            "/oakd/rgb/preview/depth",
            "/oakd/rgb/preview/camera_info",
            [],
        ),
        (
            "/o/rgb/image_raw",
            "/o/stereo/image_raw",
            "/o/rgb/camera_info",
            ["/o/rgb/preview/image_raw"],
        ),
        (
            "/head/Colour",
            "/head/Depth",
            "/lens_info",
            ["/head/ir", "/other/overlay", "/depth_info"],
        ),
        ("/eye/picture", "/eye/range", "/eye/lens_info", ["/eye/left"]),
    ],
)
def test_any_lone_camera_is_found(color, depth, info, others):
    encodings = {"/eye/picture": "bgr8", "/eye/range": "32FC1", "/eye/left": "mono8"}
    names = [name for name in (color, depth, info, *others) if name]

    def sample(topic):
        return SimpleNamespace(encoding=encodings.get(topic, "rgb8"))

    found = choose_topics(names, sample=sample)
    assert (found.color, found.depth, found.info) == (color, depth, info)
    assert choose_topics(names, sample=sample, color=color) == found


def test_unknown_cameras_are_not_mixed_up():
    with pytest.raises(InputError, match="No known camera"):
        choose_topics(["/a/rgb", "/a/depth", "/b/rgb", "/b/depth"])
    assert choose_topics(["/a/rgb", "/a/depth", "/b/rgb", "/b/depth"], "/b").depth == "/b/depth"
    assert choose_topics(["/a/color/image_raw", "/b/rgb", "/b/depth"]).depth is None


def test_video_packets_are_answered_with_the_republish_command():
    types = {"/c/color/image_raw/ffmpeg": "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"}
    remaps = "-r in/ffmpeg:=/c/color/image_raw/ffmpeg -r out:=/c/color/image_raw "
    with pytest.raises(InputError, match=f"ros2 run image_transport republish .*{remaps}"):
        camera_topics.choose_topics(types)


def test_an_oaks_switch_is_named_for_both_drivers():
    fix = choose_topics(topics_of("oak")).depth_fix
    assert "stereo.i_align_depth" in fix
    assert "stereo.i_aligned" in fix
