"""Detail levels: how many cells, each one ViT patch, a frame is cut into."""

import math
from typing import Annotated, Literal

from rgbd_seg_ros.system.schema import ANY_CASE, check_choice

Detail = Annotated[Literal["fast", "balanced", "fine"], ANY_CASE]
CELL_BUDGETS = {"fast": 390, "balanced": 770, "fine": 1560}


def parse_detail(detail: str) -> str:
    name = str(detail).strip().lower()
    check_choice("detail", name, tuple(CELL_BUDGETS))
    return name


def cell_grid(height: int, width: int, detail: str) -> tuple[int, int]:
    """Rows and columns of cells that keep the frame's aspect ratio."""
    short, long = sorted((height, width))
    across = max(1, round(math.sqrt(CELL_BUDGETS[detail] * short / long)))
    along = round(across * long / short)
    return (across, along) if height <= width else (along, across)
