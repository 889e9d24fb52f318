import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.outputs.picture import OPACITY, overlay


@given(st.integers(1, 40), st.integers(1, 40))
def test_labelled_pixels_are_blended_and_the_rest_kept(height, width):
    random = np.random.default_rng(0)
    color = random.integers(0, 256, (height, width, 3), np.uint8)[..., ::-1]
    labels = random.choice(np.array([1, 8, 40, 255], np.uint8), (height, width))
    color.flags.writeable = labels.flags.writeable = False
    result = overlay(color, labels, NYUDV2_CLASSES)
    blend = OPACITY * NYUDV2_CLASSES.palette[labels] + (1 - OPACITY) * color
    assert result.dtype == np.uint8
    assert np.abs(result - np.where(labels[..., None] == 255, color, blend)).max() <= 0.5
