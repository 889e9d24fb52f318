"""Middleware settings, which must be in the environment before ROS starts."""

import os
import secrets
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python.packages import get_package_share_directory
from rclpy.utilities import get_rmw_implementation_identifier

_OLD_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_NEW_PROFILE_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
_PROFILES_IN_WORKING_FOLDER = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_TRANSPORT_VARIABLES = (_OLD_PROFILE_VARIABLE, _NEW_PROFILE_VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS")
_PEER_VARIABLES = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY")
_HIGHEST_DOMAIN = 101
_KILTED_RCLPY = 9


def large_image_profile() -> tuple[str, str]:
    """The variable to set, and the Fast DDS profile that keeps this environment's reach."""
    rclpy_package = ElementTree.parse(Path(get_package_share_directory("rclpy"), "package.xml"))
    # Kilted renamed the variable, and warns about the old name.
    renamed = int(rclpy_package.findtext("version", "").partition(".")[0]) >= _KILTED_RCLPY
    name = "fastdds_localhost.xml" if _confined_to_localhost() else "fastdds.xml"
    path = Path(get_package_share_directory("rgbd_seg_ros"), "config", name)
    return _NEW_PROFILE_VARIABLE if renamed else _OLD_PROFILE_VARIABLE, str(path)


def best_effort_advice() -> str:
    start = "The camera publishes best effort, so one lost packet loses a whole image. "
    if "fastrtps" not in get_rmw_implementation_identifier():
        return f"{start}If labels are sparse, have the driver publish reliably."
    return (
        f"{start}Fast DDS loses most large ones. If labels are sparse, have the driver publish "
        f"reliably, or start it with {'='.join(large_image_profile())}"
    )


def allow_large_images() -> None:
    """Give Fast DDS room for whole images, unless the user has set its transports."""
    if any(map(os.environ.get, _TRANSPORT_VARIABLES)):
        return
    if any(Path(name).exists() for name in _PROFILES_IN_WORKING_FOLDER):
        return
    variable, path = large_image_profile()
    os.environ[variable] = path


def isolate() -> None:
    """Keep this process and its children on loopback, in a domain that is not the user's."""
    for name in (*_PEER_VARIABLES, *_TRANSPORT_VARIABLES):
        os.environ.pop(name, None)
    domains = {str(domain) for domain in range(1, _HIGHEST_DOMAIN + 1)}
    os.environ["ROS_DOMAIN_ID"] = secrets.choice([*domains - {os.environ.get("ROS_DOMAIN_ID")}])
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if _is_humble():
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def _confined_to_localhost() -> bool:
    by_range = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" and not _is_humble()
    return by_range or os.environ.get("ROS_LOCALHOST_ONLY") == "1"


def _is_humble() -> bool:
    return os.environ.get("ROS_DISTRO") == "humble"
