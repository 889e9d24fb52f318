import logging
import shutil

import pytest
import torch
from devices import on_every_device
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny import CLASSES, distinct_frames, tiny_model

from rgbd_seg_ros.bags.labelled import LabelledBag, write_labelled_bag
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.inference import detail
from rgbd_seg_ros.models.catalog import find_model
from rgbd_seg_ros.models.config import ModelConfig
from rgbd_seg_ros.models.model_file import load_model, save_model
from rgbd_seg_ros.system.progress import untracked
from rgbd_seg_ros.training import checkpoint
from rgbd_seg_ros.training.group import Group
from rgbd_seg_ros.training.recipe import load_recipe
from rgbd_seg_ros.training.run import train

CPU = Group(torch.device("cpu"))


@pytest.fixture(autouse=True)
def small_views(monkeypatch):
    for level in detail.CELL_BUDGETS:
        monkeypatch.setitem(detail.CELL_BUDGETS, level, 12)


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "blocks"
    write_labelled_bag(path, distinct_frames(10), CLASSES)
    return LabelledBag(path)


def curve(folder, tag):
    return {
        event.step: event.value for event in EventAccumulator(str(folder)).Reload().Scalars(tag)
    }


def stopping_at(title):
    def track(items, description, _):
        if description.startswith(title):
            raise KeyboardInterrupt
        return items

    return track


@on_every_device
@pytest.mark.parametrize("name", ["dcanet-vits-frozen", "zacn-r18"])
def test_it_learns_and_stores_what_it_did(bag, tmp_path, name, device):
    recipe = load_recipe(name, ["epochs=15", "batch_size=4"])
    train(bag, recipe, tmp_path / "model", Group(torch.device(device)), untracked)
    model = load_model(tmp_path / "model")
    assert model.scores["mIoU"] > 75
    assert (model.classes, model.network.config) == (CLASSES, recipe.model)
    assert model.recipe["epochs"] == 15
    assert 1 <= model.network.temperature <= 3
    assert len(model.ranges) == (48 if "vits" in name else 0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "model.logs"]
    assert curve(tmp_path / "model.logs", "validation/mIoU")[15] == pytest.approx(
        model.scores["mIoU"]
    )


@pytest.mark.parametrize("name", ["dcanet-vits", "dcanet-vits-frozen", "own-classes"])
def test_an_interrupted_run_ends_with_the_same_weights(bag, tmp_path, monkeypatch, name):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    settings = ["epochs=3", "batch_size=4", "holdout=0"]
    if name == "dcanet-vits":
        save_model(tiny_model(ModelConfig()), tmp_path / "teacher")
        settings += [f"loss.teacher={tmp_path / 'teacher'}", "loss.distillation=1"]
    recipe = load_recipe(name, settings)
    whole = train(bag, recipe, tmp_path / "whole", CPU, untracked)
    with pytest.raises(KeyboardInterrupt):
        train(bag, recipe, tmp_path / "resumed", CPU, stopping_at("Epoch 3"))
    with pytest.raises(DataError, match="another recipe"):
        train(bag, load_recipe(name, [*settings, "seed=5"]), tmp_path / "resumed", CPU, untracked)
    resumed = train(bag, recipe, tmp_path / "resumed", CPU, stopping_at("Epoch 1"))
    torch.testing.assert_close(
        resumed.network.state_dict(), whole.network.state_dict(), atol=0, rtol=0
    )
    losses = [curve(tmp_path / f"{run}.logs", "training/loss") for run in ("whole", "resumed")]
    assert losses[0] == losses[1]
    assert list(losses[0]) == [1, 2, 3]


def test_the_feature_cache_keeps_to_its_limit(bag, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    for gigabytes, views in ((0.001, 2), (0, 0)):
        recipe = load_recipe("own-classes", ["epochs=1", f"cache_gigabytes={gigabytes}"])
        model = train(bag, recipe, tmp_path / str(views), CPU, untracked)
        assert f"Caching {views} views a frame" in caplog.text
        start = load_model(find_model("dcanet")).network.encoder.state_dict()
        torch.testing.assert_close(model.network.encoder.state_dict(), start, atol=0, rtol=0)


def test_a_loss_that_is_not_finite_stops_it(bag, tmp_path):
    recipe = load_recipe("zacn-r18", ["optimizer.learning_rate=1e30", "batch_size=2"])
    with pytest.raises(DataError, match="no longer finite"):
        train(bag, recipe, tmp_path / "model", CPU, untracked)
    assert not (tmp_path / "model").exists()


def test_it_never_writes_over_a_file(bag, tmp_path):
    (tmp_path / "model").write_text("mine")
    with pytest.raises(DataError, match="already exists"):
        train(bag, load_recipe("zacn-r18"), tmp_path / "model", CPU, stopping_at("Reading"))
    (tmp_path / "other.checkpoint").write_text("mine")
    with pytest.raises(DataError, match="no readable checkpoint"):
        train(bag, load_recipe("zacn-r18"), tmp_path / "other", CPU, untracked)
    assert {path.read_text() for path in tmp_path.iterdir()} == {"mine"}


def test_a_checkpoint_of_release_0_2_0_goes_on(bag, tmp_path, pytestconfig):
    shutil.copy(pytestconfig.rootpath / "test/stored/run-v1.checkpoint", tmp_path / "a.checkpoint")
    recipe = load_recipe("zacn-r18", ["epochs=3", "batch_size=4", "holdout=0"])
    train(bag, recipe, tmp_path / "a", CPU, stopping_at("Epoch 1"))
    train(bag, recipe, tmp_path / "b", CPU, untracked)
    resumed, whole = (curve(tmp_path / f"{run}.logs", "training/loss") for run in "ab")
    assert resumed == {3: pytest.approx(whole[3], rel=0.1)}
