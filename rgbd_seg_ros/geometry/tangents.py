"""The axes of Z-ACN's grid on each pixel's plane."""

import torch
from torch import Tensor

Vector = tuple[Tensor, Tensor, Tensor]

# Eq. 6 turns once around a floor's normal, so no basis that agrees with it on walls is continuous
# everywhere. The stable basis holds on a disc of (n1, n3) that is off centre, which leaves the one
# singular normal at a floor seen by a camera that looks 46 degrees up, where no floor is in view.
_DISC_CENTRE_N3 = -0.25
_STABLE_RADIUS = 0.35
_EQ6_RADIUS = 0.6


def tangent_basis(normals: Tensor) -> tuple[Vector, Vector]:
    """Eq. 6's x' and y' = n x x', passing smoothly to a stable pair near floors and ceilings."""
    n1, n2, n3 = normals.chunk(3, dim=1)
    radius = torch.sqrt(n1 * n1 + (n3 - _DISC_CENTRE_N3) ** 2)
    ramp = ((radius - _STABLE_RADIUS) / (_EQ6_RADIUS - _STABLE_RADIUS)).clamp(0, 1)
    share = ramp * ramp * (3 - 2 * ramp)
    level = share * torch.rsqrt((n1 * n1 + n3 * n3).clamp(min=1e-12))
    stable = 1 - share

    # Eq. 6's level axis (n3, 0, -n1), mixed with the camera's x axis projected onto the plane.
    lean = stable * n1
    x1, x2, x3 = level * n3 + stable - lean * n1, -lean * n2, -level * n1 - lean * n3
    scale = torch.rsqrt((x1 * x1 + x2 * x2 + x3 * x3).clamp(min=1e-12))
    x1, x2, x3 = x1 * scale, x2 * scale, x3 * scale
    return (x1, x2, x3), (n2 * x3 - n3 * x2, n3 * x1 - n1 * x3, n1 * x2 - n2 * x1)
