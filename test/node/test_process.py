"""How the executable refuses to start, and how it stops."""

import os
import signal
from pathlib import Path

import pytest
from node.harness import call, started, wait_for
from rcl_interfaces.srv import GetParameters


def assert_refused(process, *words):
    assert process.exit_status() == 1
    (message,) = process.lines
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("camera", "realsens", ["'realsens'", "realsense"]),
        ("device", 0, ["device is 0", "cuda:N"]),
        ("threads", -1, ["threads is -1", "equal to 0"]),
        ("max_time_offset", "soon", ["max_time_offset is 'soon'", "from 0 to 1"]),
        ("depth_to_color", "1 2 3", ["'1 2 3'", "seven numbers"]),
        ("class_groups", "seat = chiar", ["'chiar'", "chair"]),
        ("detail", "best", ["'best'", "balanced"]),
        ("model", "/no/such/model", ["/no/such/model", "dcanet"]),
    ],
)
def test_a_bad_parameter_gives_one_message(name, value, words):
    with started(**{name: value}) as process:
        assert_refused(process, *words)


def test_a_whole_number_serves_as_a_float(peer):
    with started("-r", "__node:=whole", max_rate=5, autostart=False):
        reply = call(peer, GetParameters, "/whole/get_parameters", names=["max_rate"])
    assert reply.values[0].double_value == 5


@pytest.mark.parametrize(("section", "used"), [("segmentation_node", False), ("/**/filed", True)])
def test_a_section_for_another_name_is_named_in_the_log(peer, tmp_path, section, used):
    (file := tmp_path / "mine.yaml").write_text(
        f"{section}:\n  ros__parameters: {{detail: fast, x: 1}}"
    )
    with started("-r", "__node:=filed", "--params-file", file, autostart=False) as process:
        said = process.wait_to_say("Ignoring")
    assert ("unknown parameter x" if used else "section /segmentation_node of") in said[0]


def test_a_corrupt_model_gives_one_message(tmp_path):
    model = tmp_path / "cut.safetensors"
    model.write_bytes(b"\xff" * 100)
    with started(model=model) as process:
        assert_refused(process, str(model))


def test_no_network_on_first_use_gives_one_message(tmp_path):
    with started(
        env=os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    ) as process:
        assert_refused(process, "Connect to the network")


def test_a_log_folder_that_cannot_be_written_is_named_with_the_cure(tmp_path):
    (tmp_path / "file").touch()
    with started(env=os.environ | {"ROS_LOG_DIR": str(tmp_path / "file/log")}) as process:
        assert process.exit_status() == 1
    assert process.said("Set ROS_LOG_DIR"), process.log


def test_a_missing_parameter_file_is_named(tmp_path):
    with started("--params-file", str(tmp_path / "absent.yaml")) as process:
        assert process.exit_status() == 1
    assert "absent.yaml" in process.said("Cannot start")[0]
    assert "Traceback" not in process.log


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("loading", ["_rclpy_pybind11", "libtorch"])
def test_stopping_during_start_up_is_clean(loading, stop):
    with started() as process:
        libraries = Path(f"/proc/{process.popen.pid}/maps")
        wait_for(lambda: loading in libraries.read_text())
        process.popen.send_signal(stop)
        assert process.exit_status() == 0
    assert process.log == ""


@pytest.mark.parametrize("module", ["torch", "cv2"])
def test_a_library_that_the_interpreter_lacks_is_named_with_the_cure(module, tmp_path):
    (tmp_path / f"{module}.py").write_text(f"raise ModuleNotFoundError(name={module!r})")
    with started(
        env=os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
    ) as process:
        assert_refused(process, f"/python cannot import {module}", "python -m colcon build")
