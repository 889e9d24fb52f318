"""The camera drivers that are found without being told, one row each."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Preset:
    """A driver's topics, below whatever prefix it was started with."""

    name: str
    color: str
    depth: str | None
    """Registered to colour, at least in one of the driver's modes."""
    info: str
    depth_fix: str
    """How to get depth that is registered to colour from this driver."""
    unregistered_depth: str | None = None
    """Taken, and registered here, where `depth` is not on offer."""
    needs_depth_to_match: bool = False
    """For a driver whose colour topic alone could be anybody's."""


_ZED = "On a ZED, check that the driver's depth.depth_mode is not NONE."

_REALSENSE = Preset(
    "realsense",
    "color/image_raw",
    "aligned_depth_to_color/image_raw",
    "color/camera_info",
    "On a RealSense, start the driver with align_depth.enable:=true.",
    unregistered_depth="depth/image_rect_raw",
)
_OAK = Preset(
    "oak",
    "rgb/image_raw",
    "stereo/image_raw",
    "rgb/camera_info",
    "On an OAK, set stereo.i_align_depth to true, or stereo.i_aligned in the driver's version 3.",
)

PRESETS = (
    _REALSENSE,
    replace(_REALSENSE, color="color/image_rect_raw"),  # A D405.
    Preset(
        "orbbec",
        "color/image_raw",
        "depth/image_raw",
        "color/camera_info",
        "On an Orbbec, start the driver with depth_registration:=true.",
    ),
    # Ahead of openni2, whose depth topic is the name of an Azure Kinect's unregistered depth.
    Preset(
        "azure_kinect",
        "rgb/image_raw",
        "depth_to_rgb/image_raw",
        "rgb/camera_info",
        "On an Azure Kinect, start the driver with depth_enabled:=true and color_format:=bgra.",
    ),
    Preset(
        "kinect_v2",
        "qhd/image_color_rect",
        "qhd/image_depth_rect",
        "qhd/camera_info",
        "On a Kinect v2, check that kinect2_bridge is running and reports depth frames.",
    ),
    Preset(
        "kinect_v1",
        "image_raw",
        None,
        "camera_info",
        "The Kinect v1 driver can neither register depth nor give its pose.",
        unregistered_depth="depth/image_raw",
        needs_depth_to_match=True,
    ),
    Preset(
        "openni2",
        "rgb/image_raw",
        "depth/image_raw",
        "rgb/camera_info",
        "On an OpenNI2 camera, start the driver with depth_registration:=true.",
    ),
    _OAK,
    replace(_OAK, color="rgb/preview/image_raw", info="rgb/preview/camera_info"),
    Preset(
        "zed", "rgb/color/rect/image", "depth/depth_registered", "rgb/color/rect/camera_info", _ZED
    ),
    Preset("zed_5_0", "rgb/image_rect_color", "depth/depth_registered", "rgb/camera_info", _ZED),
    Preset(
        "gazebo",
        "image",
        "depth_image",
        "camera_info",
        "In Gazebo, bridge the rgbd_camera sensor's depth_image.",
        needs_depth_to_match=True,
    ),
    Preset(
        "sim",
        "sim_camera/color",
        "sim_camera/depth",
        "sim_camera/camera_info",
        "Check that sim_camera_node is running.",
    ),
)
