import json
import pickle
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tiny import CLASSES, block_frame, tiny_model

from rgbd_seg_ros import Segmenter
from rgbd_seg_ros.core.errors import DataError, ModelError
from rgbd_seg_ros.inference.preprocess import prepare
from rgbd_seg_ros.models import pretrained
from rgbd_seg_ros.models.catalog import find_model, shipped_models
from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.model_file import load_model, save_model
from rgbd_seg_ros.system.schema import parse_settings
from rgbd_seg_ros.training.recipe import Recipe, load_recipe


@pytest.fixture
def path(tmp_path):
    save_model(tiny_model(), tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


@torch.no_grad()
def logits(model):
    return model.network(prepare(model.network, block_frame(0), (3, 4))).logits


def rewrite_header(path, change):
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["rgbd_seg_ros"])
    change(header)
    tensors = {name: value.clone() for name, value in load_file(path).items()}
    save_file(tensors, path, {"rgbd_seg_ros": json.dumps(header)})


def test_everything_comes_back_and_an_export_needs_no_encoder(tmp_path, monkeypatch):
    extras = {"ranges": {"a.b": torch.rand(2, 3)}, "recipe": {"epochs": 1}, "scores": {"mIoU": 2.0}}
    model = replace(tiny_model(ModelConfig(low_rank=2)), **extras)
    model.network.temperature = 1.5
    save_model(model, tmp_path / "small")
    loaded = load_model(tmp_path / "small")
    assert (tmp_path / "small").stat().st_size < 3e6
    assert (loaded.classes, loaded.recipe, loaded.scores) == (
        model.classes,
        model.recipe,
        model.scores,
    )
    torch.testing.assert_close(loaded.ranges, model.ranges)
    torch.testing.assert_close(logits(loaded), logits(model), atol=2e-3, rtol=0)

    save_model(loaded, tmp_path / "whole", self_contained=True)
    monkeypatch.delattr(pretrained.Pretrained, "fetch")
    assert torch.equal(logits(load_model(tmp_path / "whole")), logits(loaded))


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_small_and_was_trained_by_its_recipe(name):
    assert find_model(name).stat().st_size <= 8e6
    assert parse_settings(Recipe, load_model(find_model(name)).recipe) == load_recipe(name)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "cut, corrupt or no model file"),
        (lambda data: data[: len(data) // 2], "cut, corrupt or no model file"),
        (lambda data: pickle.dumps({"weights": 1}), "cut, corrupt or no model file"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum is wrong"),
    ],
)
def test_a_damaged_file_is_named(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=message):
        load_model(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(format_version=2), "version 2.*Upgrade"),
        (lambda header: header["classes"]["entries"].pop(), "do not match its config"),
        (lambda header: header["config"].update(depth_channel=True), "do not match its config"),
        (lambda header: header["config"].update(encoder="alexnet"), "header .* is damaged"),
        (lambda header: header["config"].update(merged_outputs=2**31), "header .* is damaged"),
        (lambda header: header.update(temperature=-1), "header .* is damaged"),
        (lambda header: header.pop("config"), "header .* is damaged"),
    ],
)
def test_a_mismatched_header_is_named(path, change, message):
    rewrite_header(path, change)
    with pytest.raises(ModelError, match=message):
        load_model(path)


def test_other_weights_and_unknown_names_are_refused(tmp_path):
    save_file({"weight": torch.zeros(1)}, tmp_path / "other")
    with pytest.raises(ModelError, match="no model of this package"):
        load_model(tmp_path / "other")
    with pytest.raises(ModelError, match=r"no model 'dcanett'.*dcanet-vits"):
        find_model("dcanett")
    assert find_model(" DCANet ") == find_model("dcanet-vits")


def test_saving_never_overwrites(path):
    with pytest.raises(DataError, match="already exists"):
        save_model(tiny_model(), path)


def test_a_file_that_release_0_1_0_trained_still_labels(pytestconfig):
    segmenter = Segmenter(pytestconfig.rootpath / "test/stored/model-v1.safetensors", "fast")
    frame = block_frame(0)
    assert (segmenter.classes, segmenter.model.network.temperature) == (CLASSES, 1)
    assert parse_settings(Recipe, segmenter.model.recipe).epochs == 30
    assert (
        segmenter(frame.color, frame.depth, frame.intrinsics).labels == frame.labels
    ).mean() > 0.9
