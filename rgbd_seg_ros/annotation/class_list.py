"""A user's list of classes, with background added and every class given an id."""

import colorsys
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rgbd_seg_ros.annotation.class_files import Entry, text_entries, yaml_entries
from rgbd_seg_ros.core.classes import (
    BACKGROUND,
    UNLABELLED,
    ClassTable,
    Color,
    SemanticClass,
    name_key,
)
from rgbd_seg_ros.core.errors import DataError, InputError
from rgbd_seg_ros.system.files import read_typed_file

BLACK = (0, 0, 0)

_NAMES_FOR_ZERO = ("bg", "void", "none", "unlabelled", "unlabeled")
_LABELME_IGNORE = "__ignore__"
_GOLDEN_RATIO = 0.618034


class ClassList:
    """`names` by id, `ids` by `name_key`, and names by the `colors` that the list gives."""

    def __init__(self, entries: Sequence[Entry], origin: Path) -> None:
        self.origin, self.entries = origin, tuple(entries)
        ignored = {
            each for each in entries if each.id == UNLABELLED or each.name == _LABELME_IGNORE
        }
        classes = [each for each in entries if each not in ignored]
        background = _find_background(classes)
        others = [each for each in classes if each is not background]
        _check(entries, others)
        self.has_ids = others[0].id is not None
        self.lists_background = background is not None
        self.counts_from_zero = background is classes[0]
        """Where it has no ids, whether its order says what 0 is."""
        ids = [number if each.id is None else each.id for number, each in enumerate(others, 1)]
        spare = min(set(range(len(ids) + 1)) - set(ids))
        self.background = spare if background is None or background.id is None else background.id
        if self.background in ids:
            raise InputError("Only background has an id. Give all classes one, or none.")
        self.names = {self.background: BACKGROUND} | dict(
            zip(ids, (each.name for each in others), strict=True)
        )
        self.ids = {name_key(name): id_ for id_, name in self.names.items()}
        self.ids |= {name_key(each.name): UNLABELLED for each in ignored}
        self.ids |= {name_key(background.name): self.background} if background else {}
        if max(self.names) >= UNLABELLED:
            raise InputError(f"It has {len(others)} classes. Use at most 254 beside background.")
        self.colors = {
            each.color: each.name for each in entries if each.color and each.color != BLACK
        }

    def table(self, known: Mapping[Color, str]) -> ClassTable:
        """A class with no colour takes the one that `known` has for its name, or else a new one."""
        taken = {**known, **self.colors}
        colors = {self.background: BLACK}
        for color, name in [*taken.items(), *self.colors.items()]:
            if name_key(name) in self.ids:
                colors[self.ids[name_key(name)]] = color
        fresh = (color for color in _distinct_colors() if color not in taken)
        return ClassTable(
            tuple(
                SemanticClass(id_, name, colors.get(id_) or next(fresh))
                for id_, name in sorted(self.names.items())
            )
        )


def read_class_list(path: Path) -> ClassList:
    """From a UTF-8 file: YAML or JSON by its suffix, and otherwise text or CSV."""
    try:
        text = read_typed_file(path).decode("utf-8-sig")
    except OSError as error:
        raise DataError(
            f"Cannot read the class list {path}: {error.strerror}. Give a file with one class a "
            "line."
        ) from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text. Save it as that, or as CSV UTF-8.") from error
    read = yaml_entries if path.suffix.lower() in (".yaml", ".yml", ".json") else text_entries
    try:
        return ClassList(read(text), path)
    except InputError as error:
        raise DataError(f"Cannot use the class list {path}. {error}") from error


def _find_background(classes: list[Entry]) -> Entry | None:
    zero = [each for each in classes if each.id == 0 or (each.id is None and each is classes[0])]
    named = [each for each in classes if name_key(each.name) == BACKGROUND]
    named += [each for each in zero if name_key(each.name) in _NAMES_FOR_ZERO]
    return named[0] if named else None


def _check(entries: Sequence[Entry], others: list[Entry]) -> None:
    if not others:
        raise InputError("It has no class but background. List at least one.")
    for entry in others:
        if (entry.id is None) != (others[0].id is None):
            raise InputError(
                f"Only one of {others[0].name!r} and {entry.name!r} has an id. Give all classes "
                "one, or none; and start a title with #."
            )
        if entry.color == BLACK:
            raise InputError(
                f"{entry.name!r} is black, as what is unpainted is. Change its colour."
            )
    seen: dict[tuple[str, object], Entry] = {}
    for entry in entries:
        for key in (("name", name_key(entry.name)), ("id", entry.id), ("colour", entry.color)):
            first = seen.setdefault(key, entry)
            if first is not entry and key[1] not in (None, BLACK, UNLABELLED):
                raise InputError(
                    f"{first.name!r} and {entry.name!r} have the same {key[0]}. Make it unique."
                )


def _distinct_colors() -> Iterator[Color]:
    """Each hue falls in the widest gap that those before it left."""
    for number in itertools.count():
        saturation, value = ((0.85, 0.95), (0.55, 0.8), (0.95, 0.6))[number // 8 % 3]
        shade = colorsys.hsv_to_rgb(number * _GOLDEN_RATIO % 1, saturation, value)
        red, green, blue = (round(255 * part) for part in shade)
        yield red, green, blue
