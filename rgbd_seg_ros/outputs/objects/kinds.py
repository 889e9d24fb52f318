"""What a class's name tells of its objects. A class of any other name is judged by shape alone."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rgbd_seg_ros.core.classes import BACKGROUND, SURFACES, ClassTable, name_key
from rgbd_seg_ros.system.jit import Array


class Habits(NamedTuple):
    least: float = 0.0
    """Metres. What is smaller in every direction is a patch of wrong labels."""
    width: float = math.inf
    """The usual width from above, in metres, of things that stand in rows and have one summit."""
    stands: float = 0.0
    """With its top under this height it stands on the floor, even where that is hidden."""
    tall: float = 0.0
    """With its top under this height, it is only legs or a seat of some other object."""
    deep: float = 0.0
    """The least depth from front to back, of which one view may show only the nearest face."""
    walks: bool = False

    @property
    def bulky(self) -> bool:
        """Such as furniture: it fills its place, and small things lie on it."""
        return self.least > 0 and not self.walks

    @property
    def small(self) -> bool:
        """Such as a cup or a picture, or what nothing is known of."""
        return not self.least and math.isinf(self.width)


class HabitTable(NamedTuple):
    by_id: dict[int, Habits]
    """For the classes that are objects."""
    widths: Array
    """By each of the 256 ids, like `small`. It is 0 for what is no object."""
    small: Array


_HABITS = {
    ("person", "people", "human", "pedestrian"): Habits(0.25, 0.7, stands=2.1, walks=True),
    ("dog", "cat", "pet", "animal", "robot"): Habits(walks=True),
    ("chair", "armchair", "office chair"): Habits(0.25, 0.75, stands=1.4, tall=0.55, deep=0.45),
    ("stool",): Habits(0.25, 0.6, stands=1.0),
    ("sofa", "couch", "bed", "bathtub"): Habits(0.6, stands=1.6, deep=0.7),
    ("table", "desk", "coffee table", "dresser"): Habits(0.4, stands=1.4),
    ("refridgerator", "refrigerator"): Habits(0.4, stands=2.2, deep=0.5),
    ("night stand", "toilet", "ottoman"): Habits(0.3, stands=1.0),
    ("lamp",): Habits(width=0.6),
    ("door",): Habits(0.6),
    ("cabinet", "bookshelf", "shelves", "counter", "window", "curtain", "blinds"): Habits(0.4),
    ("furniture", "otherfurniture", "otherstructure", "shower curtain"): Habits(0.3),
}


@lru_cache(8)
def habits_of(classes: ClassTable) -> HabitTable:
    named = {name: habits for names, habits in _HABITS.items() for name in names}
    table = HabitTable({}, np.zeros(256), np.zeros(256, bool))
    for each in classes:
        if (key := name_key(each.name)) not in (*SURFACES, BACKGROUND):
            habits = table.by_id[each.id] = named.get(key, Habits())
            table.widths[each.id], table.small[each.id] = habits.width, habits.small
    return table
