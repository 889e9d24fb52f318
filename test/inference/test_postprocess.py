import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.inference import postprocess
from rgbd_seg_ros.inference.postprocess_cpu import decode_on_cpu

sizes = st.tuples(st.integers(1, 40), st.integers(1, 40))


@given(source=sizes, target=sizes, classes=st.sampled_from([1, 3, 40, 255]), seed=st.integers(0, 9))
def test_the_fused_kernel_gives_the_reference_labels(source, target, classes, seed):
    torch.manual_seed(seed)
    probabilities = (3 * torch.randn(1, classes, *source)).softmax(1)
    ids = torch.randperm(255)[:classes].byte()
    expected = postprocess.decode(probabilities, ids, target).numpy()
    decoded = decode_on_cpu(probabilities[0].permute(1, 2, 0).numpy(), ids.numpy(), target)
    np.testing.assert_array_equal(decoded[0], expected[0])
    np.testing.assert_allclose(decoded[1].astype(int), expected[1], atol=1)


def test_a_huge_frame_is_decoded_a_few_classes_at_a_time(monkeypatch):
    probabilities, ids = torch.randn(1, 10, 6, 8).softmax(1), torch.arange(10, 20).byte()
    at_once = postprocess.decode(probabilities, ids, (30, 40))
    monkeypatch.setattr(postprocess, "_MOST_VALUES", 3 * 30 * 40)
    assert torch.equal(postprocess.decode(probabilities, ids, (30, 40)), at_once)


def test_certainty_is_255():
    decoded = decode_on_cpu(np.float32([[[0, 1]]]), np.uint8([4, 9]), (1, 2))
    assert decoded.tolist() == [[[9, 9]], [[255, 255]]]
