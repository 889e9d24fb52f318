"""Labels painted over the colour image."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable

OPACITY = 0.6


def overlay(
    color: NDArray[np.uint8], labels: NDArray[np.uint8], classes: ClassTable
) -> NDArray[np.uint8]:
    """RGB. Unlabelled pixels keep their colour."""
    painted = cv2.applyColorMap(labels, classes.palette[:, None])
    blended = cv2.addWeighted(painted, OPACITY, color, 1 - OPACITY, 0, dst=painted)
    return np.asarray(cv2.copyTo(color, (labels == UNLABELLED).view(np.uint8), blended))
