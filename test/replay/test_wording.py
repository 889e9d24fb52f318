import pytest

from rgbd_seg_ros.replay.wording import in_option_terms


@pytest.mark.parametrize(
    ("live", "offline"),
    [
        ("remap input/depth_camera_info to it", "set --depth-camera-info to it"),
        ("as in camera:=/left.", "as in --camera /left."),
        (
            "set assume_registered, or depth_to_color.",
            "set --assume-registered, or --depth-to-color.",
        ),
        ("on /aligned_depth_to_color/image_raw", "on /aligned_depth_to_color/image_raw"),
        ("align_depth.enable:=true", "align_depth.enable:=true"),
    ],
)
def test_parameters_become_options_and_topics_stay(live, offline):
    assert in_option_terms(live) == offline
