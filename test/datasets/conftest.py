import cv2
import numpy as np
import pytest


@pytest.fixture
def nyudv2_folder(tmp_path):
    """ESANet's layout. Frame n has red n, depth 1000 + n, and the labels 0 to 40 in each row."""
    root = tmp_path / "nyudv2"
    for split, indices in (("train", (3, 4, 10)), ("test", (1, 2))):
        for index in indices:
            images = {
                "rgb": np.full((4, 41, 3), (0, 0, index), np.uint8),
                "depth": np.full((4, 41), 1000 + index, np.uint16),
                "labels_40": np.tile(np.arange(41, dtype=np.uint8), (4, 1)),
            }
            for part, image in images.items():
                (root / split / part).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(root / split / part / f"{index:04}.png"), image)
    return root
