import pytest

from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.training.recipe import RECIPES, load_recipe


def test_overrides_reach_nested_settings():
    overrides = ["optimizer.learning_rate=1e-3", "model.fusion=null", "details=[Fast, FINE]"]
    recipe = load_recipe("dcanet-r50", overrides)
    assert (recipe.optimizer.learning_rate, recipe.optimizer.kind) == (0.001, "sgd")
    assert (recipe.model.fusion, recipe.details) == (None, ("fast", "fine"))


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_file_saved_on_windows_is_the_same_recipe(tmp_path, encoding, line_end):
    text = (RECIPES / "dcanet-vits.yaml").read_text()
    (tmp_path / "mine.yaml").write_text(text, encoding, newline=line_end)
    assert load_recipe(str(tmp_path / "mine.yaml")) == load_recipe("dcanet")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("epoch=3", "no setting `epoch`. Use epochs"),
        ("epochs=2.5", "`epochs` is 2.5. Input should be a valid integer"),
        ("epochs=0", "`epochs` is 0. .* equal to 1"),
        ("epochs=yes", "`epochs` is True"),
        ("model.fusion.kernel=3", "no setting `model.fusion.kernel`. Use dca_kernel"),
        ("details=[fast, best]", "`details.1` is 'best'. .* 'fine'"),
        ("start=dcanet", "either `model`"),
        ("epochs", "not NAME=VALUE"),
        ("holdout=.nan", "finite number"),
        ("model.encoder=vitl", "`model.encoder` is 'vitl'. .* 'vits', 'vitb'"),
        ("model.encoder=unet", "has no depth branch"),
        ("model.low_rank=4", "`cached_views` needs"),
        ("augmentation.zoom=[1]", "`augmentation.zoom.1` is missing"),
        ("optimizer=adamw", "`optimizer` is 'adamw'. .* dictionary"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(DataError, match=message):
        load_recipe("dcanet-vits-frozen", [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "The top level is None. .* dictionary"),
        ("epochs: 1", "either `model`, for a new network, or `start`"),
        ("model: {}\nepochs: 1\nepochs: 2", "`epochs` is set twice"),
        ("model: [", "line 1"),
        ("!!python/object/apply:os.getcwd []", "constructor"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(DataError, match=message):
        load_recipe(str(tmp_path / "mine.yaml"))
