"""The segmentation node, with a simulated camera, a bag or rviz beside it if asked."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PACKAGE = "rgbd_seg_ros"
# Empty by default, so that only a value given here wins over params_file.
PARAMETERS = {
    "camera": "auto, a driver's name, the start of its topic names, or sim for a simulated one",
    "model": "A shipped model's name, or the path of a model file",
    "detail": "fast, balanced or fine",
    "device": "auto, cpu, cuda or cuda:N",
}
OPTIONS = {
    "bag": "A bag to play in a loop",
    "rviz": "true opens rviz",
    "namespace": "The node's namespace, and where it looks for a camera",
    "params_file": "A parameter file, such as a copy of config/segmentation.yaml",
}


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in (PARAMETERS | OPTIONS).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_processes)])


def _processes(context: LaunchContext) -> list[Action]:
    given = {name: context.launch_configurations[name] for name in PARAMETERS | OPTIONS}
    # Only under its full name do the arguments outrank a file's section for this very node.
    namespace = given["namespace"] or context.launch_configurations.get("ros_namespace", "/")
    files = [_existing(given, "params_file")] if given["params_file"] else []
    values = {
        name: ParameterValue(given[name], value_type=str) for name in PARAMETERS if given[name]
    }
    processes = [
        Node(
            package=PACKAGE,
            executable="segmentation_node",
            name="segmentation",
            namespace=namespace,
            parameters=[*files, values],
            output="screen",
            on_exit=_fail_with_node,
        )
    ]
    if given["camera"].lower() == "sim":
        processes.append(Node(package=PACKAGE, executable="sim_camera_node", namespace=namespace))
    if given["bag"]:
        play = ["ros2", "bag", "play", "--loop", _existing(given, "bag")]
        processes.append(ExecuteProcess(cmd=play, output="screen"))
    if given["rviz"].lower() in ("true", "1"):
        # Found missing any later, it would end the launch and leave the node running.
        if "rviz2" not in get_packages_with_prefixes():
            raise RuntimeError("rviz2 is not installed. Install it, or leave out rviz:=true.")
        view = ["-d", f"{get_package_share_directory(PACKAGE)}/config/segmentation.rviz"]
        processes.append(
            Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=view)
        )
    return processes


def _existing(given: dict[str, str], name: str) -> str:
    path = Path(given[name]).expanduser()
    if not path.exists():
        raise RuntimeError(f"{name} is {path}, which does not exist. Check the path.")
    return str(path)


def _fail_with_node(event: ProcessExited, context: LaunchContext) -> None:
    # Left alone, launch would keep the rest running and then exit with 0.
    if event.returncode == 1:
        raise RuntimeError("The segmentation node could not start. Its message above says why.")
