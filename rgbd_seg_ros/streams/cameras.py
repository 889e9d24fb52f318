"""The camera drivers that are found without being told, one row each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """A driver's topics, below whatever prefix it was started with."""

    name: str
    color: str
    depth: str
    info: str
    depth_cure: str
    """How to get depth that is registered to colour from this driver."""
    registered: bool = True
    needs_depth_to_match: bool = False
    """For a driver whose colour topic alone could be anybody's."""


PRESETS = (
    Preset(
        "realsense",
        "color/image_raw",
        "aligned_depth_to_color/image_raw",
        "color/camera_info",
        "On a RealSense, start the driver with align_depth.enable:=true.",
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
        "depth/image_raw",
        "camera_info",
        "The Kinect v1 driver cannot register depth: run depth_image_proc's register node.",
        registered=False,
        needs_depth_to_match=True,
    ),
    Preset(
        "openni2",
        "rgb/image_raw",
        "depth/image_raw",
        "rgb/camera_info",
        "On an OpenNI2 camera, start the driver with depth_registration:=true.",
    ),
    Preset(
        "sim",
        "sim_camera/color",
        "sim_camera/depth",
        "sim_camera/camera_info",
        "Check that sim_camera_node is running.",
    ),
)
