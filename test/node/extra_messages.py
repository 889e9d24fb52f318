"""Builds the few definitions of tf2_msgs and vision_msgs that the node uses, if ROS lacks them."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

from rgbd_seg_ros.bags.message_types import VISION_MSGS

DEFINITIONS = {
    "tf2_msgs": {"TFMessage": "geometry_msgs/TransformStamped[] transforms"},
    "vision_msgs": {name.rpartition("/")[2]: text for name, text in VISION_MSGS.items()},
}
PACKAGE = """<package format="3"><name>{0}</name>
<version>0.0.0</version><description>.</description>
<maintainer email="none@example.org">none</maintainer><license>Apache-2.0</license>
<member_of_group>rosidl_interface_packages</member_of_group>
<export><build_type>ament_cmake</build_type></export></package>"""
CMAKE = """cmake_minimum_required(VERSION 3.16)
project({0})
foreach(package ament_cmake rosidl_default_generators geometry_msgs std_msgs)
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({0} {1} DEPENDENCIES geometry_msgs std_msgs)
ament_package()
"""


def environment_with_extra_messages(workspace):
    missing = [package for package in DEFINITIONS if not find_spec(package)]
    if not missing:
        return dict(os.environ)
    for package in missing:
        folder = workspace / "src" / package
        (folder / "msg").mkdir(parents=True)
        files = {f"msg/{name}.msg": text for name, text in DEFINITIONS[package].items()}
        files["CMakeLists.txt"] = CMAKE.format(package, " ".join(files))
        for name, text in (files | {"package.xml": PACKAGE.format(package)}).items():
            (folder / name).write_text(text)
    build = '"$0" -m colcon build --cmake-args -DPython3_EXECUTABLE="$0" >&2'
    dump = '"$0" -c "import json, os; print(json.dumps(dict(os.environ)))"'
    script = f"{build} && source install/local_setup.bash && {dump}"
    return json.loads(
        subprocess.check_output(["bash", "-c", script, sys.executable], cwd=workspace)
    )
