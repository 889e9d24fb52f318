import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.streams.cameras import PRESETS
from rgbd_seg_ros.streams.topics import CameraTopics, check_camera, choose_topics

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
    "openni2": ("/camera", ["rgb/image_raw", "depth/image_raw", "depth/image", "ir/image_raw"]),
}


def topics_of(driver, prefix=None):
    usual, names = DRIVERS[driver]
    return [f"{usual if prefix is None else prefix}/{name}" for name in names]


@pytest.mark.parametrize("driver", DRIVERS)
def test_finds_each_driver_unasked_and_by_name(driver):
    images = topics_of(driver)
    found = choose_topics(images)
    assert [found.color, found.depth] == images[:2]
    assert found.info == images[0].rpartition("/")[0] + "/camera_info"
    assert choose_topics(images, driver) == found


@given(
    driver=st.sampled_from(list(DRIVERS)),
    prefix=st.from_regex(r"(/[a-z][a-z0-9]{0,5}){0,3}", fullmatch=True),
    data=st.data(),
)
def test_prefix_and_order_do_not_matter(driver, prefix, data):
    images = topics_of(driver, prefix)
    found = choose_topics(data.draw(st.permutations([*images, "/thermal/picture"])))
    assert [found.color, found.depth] == images[:2]


def test_kinect_v1_gives_colour_but_not_its_unregistered_depth():
    found = choose_topics(["/kinect/image_raw", "/kinect/depth/image_raw"])
    assert (found.color, found.depth) == ("/kinect/image_raw", None)
    assert "register" in found.depth_cure


def test_realsense_without_alignment_names_the_switch():
    found = choose_topics(["/camera/color/image_raw", "/camera/depth/image_rect_raw"])
    assert found.depth is None
    assert "align_depth.enable:=true" in found.depth_cure


def test_colour_alone_names_the_switch_of_every_driver_that_it_could_be():
    cure = choose_topics(["/rgb/image_raw"]).depth_cure
    assert "Azure Kinect" in cure
    assert "OpenNI2" in cure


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
    advice = str(error.value).partition("camera:=")[2].rstrip(".")
    assert choose_topics(images, advice) == choose_topics(topics_of("realsense"))


def test_another_namespaces_camera_is_taken_only_by_its_prefix():
    images = topics_of("realsense", "/robot2")
    with pytest.raises(InputError, match=f"under /robot1.*{images[0]}"):
        choose_topics(images, namespace="/robot1")
    assert choose_topics(images, "/robot2", namespace="/robot1").color == images[0]


def test_given_topics_win():
    images = topics_of("realsense")
    assert choose_topics(images, depth="/mine").depth == "/mine"
    assert choose_topics(images, info="/mine").info == "/mine"
    assert choose_topics(images, color="/usb/image") == CameraTopics(
        "/usb/image", None, "/usb/camera_info"
    )
    assert choose_topics(images + topics_of("openni2"), color=images[0]).depth == images[1]


def test_camera_names_are_checked():
    for camera in ("auto", "/left", *(preset.name for preset in PRESETS)):
        check_camera(camera)
    with pytest.raises(InputError, match=r"'realsens'.*realsense"):
        check_camera("realsens")
