"""What a robot asks of labels: classes in groups, doubtful pixels left out, and a mask."""

import difflib
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_seg_ros.core.classes import UNLABELLED, ClassTable, SemanticClass, name_key
from rgbd_seg_ros.core.errors import InputError, Setting
from rgbd_seg_ros.core.frames import Segmentation

_THE_REST = "*"
_DROPPED = "unlabelled"
_USUAL_MASK = "person"
_EXAMPLE = "'floor = floor, floor mat; person = person; obstacle = *'"


class LabelFilter:
    """`groups` is like "floor = floor, floor mat; obstacle = *". `mask` lists resulting classes."""

    def __init__(
        self, classes: ClassTable, groups: str = "", threshold: float = 0, mask: str = ""
    ) -> None:
        self.threshold = threshold
        self._new_ids: NDArray[np.uint8] | None
        self.classes, self._new_ids = _group(classes, groups) if groups.strip() else (classes, None)
        self.groups = () if self._new_ids is None else _members(classes, self._new_ids)
        """For `Segmenter`, so that a group is as likely as its classes together."""
        usual = [entry for entry in self.classes if name_key(entry.name) == _USUAL_MASK]
        masked = [_find(self.classes, name, "mask_classes") for name in _items(mask, ",")] or usual
        self._mask = np.zeros(256, np.uint8)
        self._mask[[entry.id for entry in masked]] = 255

    def __call__(self, result: Segmentation) -> Segmentation:
        labels = result.labels
        if self._new_ids is not None:
            labels = np.asarray(cv2.LUT(labels, self._new_ids))
        if self.threshold:
            labels = np.where(
                result.confidence < 255 * self.threshold, np.uint8(UNLABELLED), labels
            )
        return replace(result, labels=labels, classes=self.classes)

    def mask(self, filtered: Segmentation) -> NDArray[np.uint8]:
        return np.asarray(cv2.LUT(filtered.labels, self._mask))


def _members(classes: ClassTable, new_ids: NDArray[np.uint8]) -> list[list[int]]:
    ids = np.array(classes.ids)
    return [ids[new_ids[ids] == group].tolist() for group in np.unique(new_ids[ids])]


def _items(text: str, separator: str) -> list[str]:
    return [item.strip() for item in text.split(separator) if item.strip()]


def _find(classes: ClassTable, name: str, setting: str) -> SemanticClass:
    by_key = {name_key(entry.name): entry for entry in classes}
    if name in classes.names:
        return classes.entries[classes.names.index(name)]
    if name_key(name) not in by_key:
        meant = difflib.get_close_matches(name_key(name), by_key, 1) or by_key
        raise InputError(
            Setting(setting), f" names {name!r}, which is no class. Use: {', '.join(meant)}."
        )
    return by_key[name_key(name)]


def _group(classes: ClassTable, text: str) -> tuple[ClassTable, NDArray[np.uint8]]:
    """Groups count from 1, and have their first class's colour. Classes in none are unlabelled."""
    members: list[tuple[str, list[str]]] = []
    for group in _items(text.replace("\n", ";"), ";"):
        name, _, listed = (part.strip() for part in group.partition("="))
        if not name or not _items(listed, ","):
            raise InputError(
                Setting("class_groups"), f" has {group!r}. Write groups as in {_EXAMPLE}."
            )
        members.append((name, _items(listed, ",")))
    named = [name for _, names in members for name in names if name != _THE_REST]
    taken = {_find(classes, name, "class_groups") for name in named}
    rest = [entry for entry in reversed(classes.entries) if entry not in taken]

    entries: list[SemanticClass] = []
    new_ids: dict[int, int] = {}
    for group, names in members:
        id_ = UNLABELLED if name_key(group) in (_DROPPED, "unlabeled") else len(entries) + 1
        found = [_find(classes, name, "class_groups") for name in names if name != _THE_REST]
        found += rest if _THE_REST in names else []
        for entry in found:
            if new_ids.setdefault(entry.id, id_) != id_:
                raise InputError(
                    Setting("class_groups"), f" has {entry.name!r} in two groups. Keep it in one."
                )
        if id_ != UNLABELLED:
            entries.append(SemanticClass(id_, group, found[0].color if found else (0, 0, 0)))
    table, lookup = ClassTable(tuple(entries)), np.full(256, UNLABELLED, np.uint8)
    lookup[list(new_ids)] = list(new_ids.values())
    return table, lookup
