import sys

import pytest
from tiny import tiny_model

from rgbd_seg_ros.cli.main import main
from rgbd_seg_ros.models.model_file import save_model


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs rgbd-seg, and returns all that it printed."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["rgbd-seg", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed.out + printed.err

    return run


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """The options for a small model."""
    path = tmp_path_factory.mktemp("model") / "tiny.safetensors"
    save_model(tiny_model(), path)
    return "--model", path, "--detail", "fast", "--device", "cpu", "--threads", 1
