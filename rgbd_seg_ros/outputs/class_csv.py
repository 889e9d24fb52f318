"""A class table as a file for people and spreadsheets."""

import csv
import re
from pathlib import Path

from rgbd_seg_ros.core.classes import ClassTable, Color

_FORMULA = r"[-+=@\t\r]"


def with_text_mark(cell: str) -> str:
    """A spreadsheet would otherwise run a name such as =A1."""
    return f"'{cell}" if re.match(_FORMULA, cell) else cell


def without_text_mark(cell: str) -> str:
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def hex_color(color: Color) -> str:
    return "#" + bytes(color).hex()


def write_class_csv(path: Path, classes: ClassTable) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((each.id, with_text_mark(each.name), hex_color(each.color)) for each in classes)
        csv.writer(file).writerows([("id", "name", "color"), *rows])
