import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.nyudv2 import NYUDV2_CLASSES
from rgbd_seg_ros.inference import decoding
from rgbd_seg_ros.inference.decoding import Merging, plain_decoding, plan_merging, tuned_decoding

on_cpu = tuned_decoding(torch.device("cpu"))
sizes = st.tuples(st.integers(1, 40), st.integers(1, 40))


@given(source=sizes, target=sizes, classes=st.sampled_from([1, 3, 40, 255]), seed=st.integers(0, 9))
def test_the_fused_kernel_gives_the_reference_labels(source, target, classes, seed):
    torch.manual_seed(seed)
    probabilities = (3 * torch.randn(1, classes, *source)).softmax(1)[0].permute(1, 2, 0)
    merging = Merging(np.arange(classes), torch.randperm(255)[:classes].byte().numpy())
    expected, decoded = (each(probabilities, merging, target) for each in (plain_decoding, on_cpu))
    np.testing.assert_array_equal(decoded[0], expected[0])
    np.testing.assert_allclose(decoded[1].astype(int), expected[1], atol=1)


def test_a_huge_frame_is_decoded_a_few_classes_at_a_time(monkeypatch):
    given = torch.randn(6, 8, 40).softmax(-1), plan_merging(NYUDV2_CLASSES), (30, 40)
    at_once = plain_decoding(*given)
    monkeypatch.setattr(decoding, "_MOST_VALUES", 3 * 30 * 40)
    np.testing.assert_array_equal(plain_decoding(*given), at_once)


def test_certainty_is_255():
    decoded = on_cpu(
        torch.tensor([[[0.0, 1]]]), Merging(np.arange(2), np.uint8([4, 9])), (1, 2), ()
    )
    assert decoded.tolist() == [[[9, 9]], [[255, 255]]]


def merged_both_ways(probabilities, groups):
    merging = plan_merging(NYUDV2_CLASSES, groups)
    given = probabilities[0].permute(1, 2, 0), merging, tuple(probabilities.shape[2:])
    return plain_decoding(*given), on_cpu(*given)


def test_a_chair_or_table_outweighs_a_floor_that_is_likelier_than_either():
    floor, chair, table = 2, 5, 7
    probabilities = torch.zeros(1, 40, 1, 1)
    probabilities[0, [floor - 1, chair - 1, table - 1], 0, 0] = torch.tensor([0.4, 0.3, 0.3])
    for decoded in merged_both_ways(probabilities, [[table, chair]]):
        assert decoded.ravel().tolist() == [table, 153]


@given(seed=st.integers(0, 99), count=st.integers(1, 20))
def test_a_group_is_as_likely_as_its_classes_together(seed, count):
    torch.manual_seed(seed)
    probabilities = (2 * torch.randn(1, 40, 5, 7)).softmax(1)
    groups = (torch.randperm(40) + 1).tensor_split(count)
    best, winners = torch.stack([probabilities[0, ids - 1].sum(0) for ids in groups]).max(0)
    for labels, confidence in merged_both_ways(probabilities, [ids.tolist() for ids in groups]):
        np.testing.assert_array_equal(labels, torch.stack([ids[0] for ids in groups])[winners])
        np.testing.assert_allclose(confidence, 255 * best, atol=0.51)


@pytest.mark.parametrize(
    ("groups", "message"),
    [([[1, 2], [2]], "2 stands twice"), ([[0, 1]], "0 is no id"), ([["wall"]], "'wall' is no id")],
)
def test_a_bad_group_is_named(groups, message):
    with pytest.raises(InputError, match=message):
        plan_merging(NYUDV2_CLASSES, groups)
