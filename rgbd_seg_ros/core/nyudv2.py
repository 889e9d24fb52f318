"""NYU Depth v2's camera (Silberman et al. 2012) and its label sets.

The 40 classes are from Gupta et al. 2013, the 13 from Couprie et al. 2013, and SUN RGB-D's 37
(Song et al. 2015) are the 40 without the three catch-alls.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable, Color, SemanticClass
from rgbd_seg_ros.core.intrinsics import Intrinsics

NYUDV2_INTRINSICS = Intrinsics(fx=518.8579, fy=519.4696, cx=325.5824, cy=253.7362)

# In id order, from 1. Names are spelled as the data set spells them.
_COLORS: dict[str, Color] = {
    "wall": (169, 196, 228),
    "floor": (127, 208, 122),
    "cabinet": (42, 111, 181),
    "bed": (255, 180, 105),
    "chair": (212, 197, 31),
    "sofa": (142, 84, 64),
    "table": (255, 143, 148),
    "door": (214, 42, 50),
    "window": (185, 164, 224),
    "bookshelf": (126, 79, 184),
    "picture": (201, 154, 140),
    "counter": (22, 188, 204),
    "blinds": (156, 61, 84),
    "desk": (247, 182, 220),
    "shelves": (63, 174, 90),
    "curtain": (227, 224, 142),
    "dresser": (201, 72, 156),
    "pillow": (201, 64, 26),
    "mirror": (92, 128, 192),
    "floor mat": (79, 122, 44),
    "clothes": (135, 232, 216),
    "ceiling": (70, 80, 90),
    "books": (160, 116, 42),
    "refridgerator": (255, 122, 16),
    "television": (90, 42, 132),
    "paper": (242, 242, 242),
    "towel": (176, 240, 64),
    "shower curtain": (12, 132, 120),
    "box": (232, 154, 48),
    "whiteboard": (124, 140, 156),
    "person": (255, 32, 208),
    "night stand": (96, 64, 16),
    "toilet": (32, 216, 144),
    "sink": (60, 72, 232),
    "lamp": (255, 240, 74),
    "bathtub": (138, 212, 255),
    "bag": (128, 20, 40),
    "otherstructure": (92, 156, 152),
    "otherfurniture": (120, 104, 160),
    "otherprop": (224, 112, 184),
}

# Each keeps the colour of a class that it contains.
_COLORS_13 = {
    "bed": _COLORS["bed"],
    "books": _COLORS["books"],
    "ceiling": _COLORS["ceiling"],
    "chair": _COLORS["chair"],
    "floor": _COLORS["floor"],
    "furniture": _COLORS["cabinet"],
    "objects": _COLORS["otherprop"],
    "picture": _COLORS["picture"],
    "sofa": _COLORS["sofa"],
    "table": _COLORS["table"],
    "tv": _COLORS["television"],
    "wall": _COLORS["wall"],
    "window": _COLORS["window"],
}

# fmt: off
_IDS_13 = (
    12, 5, 6, 1, 4, 9, 10, 12, 13, 6, 8, 6, 13, 10, 6, 13, 6, 7, 7, 5,
    7, 3, 2, 6, 11, 7, 7, 7, 7, 7, 7, 6, 7, 7, 7, 7, 7, 7, 6, 7,
)
# fmt: on


@dataclass(frozen=True)
class LabelSet:
    classes: ClassTable
    ids: Sequence[int]
    """What the 40 classes become, in order. Any past its end become unlabelled."""

    @property
    def from_published(self) -> NDArray[np.uint8]:
        """This set's id for each of the 256 values of a published label, where 0 is unlabelled."""
        table = np.full(256, UNLABELLED, np.uint8)
        table[1 : len(self.ids) + 1] = self.ids
        return table


def _numbered(colors: dict[str, Color]) -> ClassTable:
    return ClassTable(
        tuple(SemanticClass(id_, *entry) for id_, entry in enumerate(colors.items(), start=1))
    )


NYUDV2_CLASSES = _numbered(_COLORS)
NYUDV2_13_CLASSES = _numbered(_COLORS_13)
SUNRGBD_CLASSES = ClassTable(NYUDV2_CLASSES.entries[:37])

LABEL_SETS = {
    40: LabelSet(NYUDV2_CLASSES, NYUDV2_CLASSES.ids),
    37: LabelSet(SUNRGBD_CLASSES, SUNRGBD_CLASSES.ids),
    13: LabelSet(NYUDV2_13_CLASSES, _IDS_13),
}
