import numpy as np
import pytest
from scipy.io import loadmat

from rgbd_seg_ros.core.nyudv2 import LABEL_SETS, NYUDV2_13_CLASSES, NYUDV2_CLASSES


@pytest.mark.parametrize("count", [40, 37, 13])
def test_a_label_set_uses_every_class_and_no_other(count):
    classes, table = LABEL_SETS[count].classes, LABEL_SETS[count].from_published
    assert classes.ids == tuple(range(1, count + 1))
    assert len(set(classes.colors)) == count
    assert set(table.tolist()) == {*classes.ids, 255}
    assert table[0] == 255


def test_37_classes_drop_the_catch_alls():
    dropped = [
        each.name for each in NYUDV2_CLASSES if LABEL_SETS[37].from_published[each.id] != each.id
    ]
    assert dropped == ["otherstructure", "otherfurniture", "otherprop"]


def test_names_and_mapping_are_as_published(sample_data):
    meta = sample_data / "nyudv2/meta"
    names_40 = loadmat(meta / "classMapping40.mat", squeeze_me=True)["className"]
    ids_13, names_13 = loadmat(meta / "class13Mapping.mat", squeeze_me=True)["classMapping13"][()]
    assert NYUDV2_CLASSES.names == tuple(names_40)
    assert NYUDV2_13_CLASSES.names == tuple(names_13)
    assert np.array_equal(LABEL_SETS[13].from_published[1:41], ids_13)
