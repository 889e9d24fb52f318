import pytest
import torch
from torch.nn import functional as F

from rgbd_seg_ros import UNLABELLED
from rgbd_seg_ros.models.network import Outputs
from rgbd_seg_ros.training.losses import cross_entropy, distillation, lovasz_softmax, total_loss
from rgbd_seg_ros.training.recipe import Loss


def test_lovasz_on_certain_predictions_is_one_minus_the_mean_iou():
    targets = torch.tensor([[[0, 0, 0, 1, 1, UNLABELLED]]])
    logits = 100 * F.one_hot(torch.tensor([[[0, 0, 1, 1, 2, 0]]])).permute(0, 3, 1, 2).float()
    assert lovasz_softmax(logits, targets).item() == pytest.approx(1 - (2 / 3 + 1 / 3) / 2)


def test_cross_entropy_is_torchs_weighted_mean():
    logits, weights = torch.randn(2, 3, 4, 4), torch.tensor([0.2, 1, 3])
    targets = torch.tensor([0, 1, 2, UNLABELLED]).repeat(2, 4, 1)
    expected = F.cross_entropy(logits, targets, weights, ignore_index=UNLABELLED)
    torch.testing.assert_close(cross_entropy(logits, targets, weights), expected)


def test_edges_weigh_only_pixels_beside_another_class():
    targets = torch.tensor([0, 0, 2, 2, UNLABELLED, 1, 1]).view(1, 1, 1, -1)
    logits = torch.randn(1, 3, 1, 7)
    each = F.cross_entropy(logits, targets[0], ignore_index=UNLABELLED, reduction="none").flatten()
    weights = torch.tensor([1, 5, 5, 1, 0, 1, 1])
    loss = total_loss(Outputs(logits), targets, None, torch.ones(3), Loss(edges=4))
    torch.testing.assert_close(loss, (each * weights).sum() / weights.sum())


def test_a_batch_with_no_labels_costs_nothing():
    targets = torch.full((1, 1, 4, 4), UNLABELLED)
    assert (
        total_loss(
            Outputs(*torch.randn(2, 1, 3, 2, 2)), targets, None, torch.ones(3), Loss(lovasz=1)
        )
        == 0
    )


def test_distillation_is_zero_only_at_the_teacher():
    teacher = torch.randn(1, 3, 4, 4)
    assert distillation(teacher + 5, teacher).item() == pytest.approx(0, abs=1e-6)
    assert distillation(-teacher, teacher) > 0.1
