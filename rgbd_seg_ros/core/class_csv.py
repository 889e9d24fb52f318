"""A class table as a file for people and spreadsheets."""

import csv
from pathlib import Path

from rgbd_seg_ros.core.classes import ClassTable, Color


def hex_color(color: Color) -> str:
    return "#" + bytes(color).hex()


def write_class_csv(path: Path, classes: ClassTable) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((entry.id, entry.name, hex_color(entry.color)) for entry in classes)
        csv.writer(file).writerows([("id", "name", "color"), *rows])
