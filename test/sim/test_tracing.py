import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.sim.boxes import Material, around, box
from rgbd_seg_ros.sim.tracing import MISS, build_geometry, trace


@given(st.integers(0, 1000), st.integers(1, 20))
def test_the_tree_finds_what_trying_every_box_finds(seed, count):
    random = np.random.default_rng(seed)
    boxes = [
        box(
            "box",
            Material((0, 0, 0)),
            *map(around, random.uniform(-1, 1, 3), random.uniform(0.1, 1, 3)),
            rounding=random.uniform(0.01, 0.3, 3),
            turn=random.uniform(-90, 90, 3),
        )
        for _ in range(count)
    ]
    whole, singles = build_geometry(boxes), [build_geometry([each]) for each in boxes]
    for x, z in random.uniform(-0.3, 0.3, (20, 2)):
        ray = (0.0, -4.0, 0.0), (x, 1.0, z), math.inf
        distances = [trace(single, *ray)[0] for single in singles]
        nearest = MISS if min(distances) == math.inf else np.argmin(distances)
        assert trace(whole, *ray) == (min(distances), nearest)
