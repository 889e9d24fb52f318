"""Class lists as people type and save them: plain text, CSV, CVAT's labelmap, YAML or JSON."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import yaml
from PIL import ImageColor
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from rgbd_seg_ros.core.classes import UNLABELLED, Color
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.outputs.class_csv import without_text_mark

Row = tuple[int, list[str]]
"""A line's number, and its cells."""
_T = TypeVar("_T")

# Spreadsheets and pandas write 3 as 3.0.
_WHOLE = re.compile(r"([-+]?\d{1,9})(?:[.,]0+)?")
_HEX = re.compile(r"(?:#|0x)[\da-f]{6}(?:ff)?", re.IGNORECASE)

_FIELDS = {
    "id": r"((class|label|category)? ?(id|index|idx|number))|no|nr|#|(pixel )?value",
    "name": r"(class|label|category)? ?names?|class(es)?|labels?|category",
    "color": r"((hex|rgb) )?colou?r( (hex|rgb|code))?|rgb|hex",
    "r": "r|red",
    "g": "g|green",
    "b": "b|blue",
}
_MOST_LINES = 5000
_DELIMITERS = "\t;,|"
_COMMENT = re.compile(r"\s*(#(?![\da-fA-F]{6}[\t;,|])|sep=.$)")  # A colour can start a row.
_LABELMAP = re.compile(r"([^:]+):([\d, ]*):[^:]*:[^:]*")
_TEXT_FORMS = "Write one class a line, as `cup` or `1,cup`, or start with the line `id,name,color`."
_BULLET = re.compile(r"^[-*\N{BULLET}]\s+")
_LEADING_ID = re.compile(r"(\d+)(?:\s*[:=]\s*|[.)]?\s+(?:-\s+)?)(.+)")
_TRAILING_ID = re.compile(r"(.*?\S)(?:\s*[:=]\s*|\s+)(\d+)")
_TRAILING_COLOR = re.compile(
    rf"(.*?[^\s:=])[\s:=]+({_HEX.pattern}|[(\[]?\d+[\s,]+\d+[\s,]+\d+[)\]]?)", re.IGNORECASE
)
_LIST_KEYS = ("classes", "names", "class_names", "labels", "label_names", "categories")
# YAML would take it for a comment.
_BARE_HEX = re.compile(r"(?<=: )#[\da-fA-F]{6}(?=[ \t]*(?:$|[\r,}]))", re.MULTILINE)
_YAML_FORMS = "Write one class a line, as `- cup` or `1: cup`."


class Entry(NamedTuple):
    """One class, with as much as its list says of it."""

    name: str
    id: int | None = None
    color: Color | None = None


def text_entries(text: str) -> list[Entry]:
    numbered = [(n, line) for n, line in enumerate(text.splitlines(), start=1) if line.strip()]
    if len(numbered) > _MOST_LINES:
        raise InputError(
            f"It has {len(numbered)} lines. Use at most {_MOST_LINES}, for 254 classes."
        )
    lines = [(n, line) for n, line in numbered if not _COMMENT.match(line)]
    labelmap = [(n, found) for n, line in lines if (found := _LABELMAP.fullmatch(line.strip()))]
    if len(labelmap) == len(lines):
        return _row_entries(labelmap, lambda found: {"name": found[1], "color": found[2]})
    for delimiter in _DELIMITERS:
        if (entries := _under_heading(_split(numbered, delimiter), lines)) is not None:
            return entries
    for delimiter in _DELIMITERS:
        # The commas of `cup (255, 0, 0)` divide no columns.
        if any(delimiter in _color_and_rest(line.strip())[1] for _, line in lines):
            rows = _split(lines, delimiter)
            if len(rows) == 1 and _only_words(rows[0][1]):
                return _typed_entries([(rows[0][0], [cell]) for cell in rows[0][1] if cell])
            return _row_entries(rows, _by_look)
    return _typed_entries(_split(lines, "\t"))


def _split(lines: list[tuple[int, str]], delimiter: str) -> list[Row]:
    reader = csv.reader(
        (line + "\n" for _, line in lines), delimiter=delimiter, skipinitialspace=True
    )
    try:
        rows = [(lines[reader.line_num - 1][0], [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"It is not a table: {error}. {_TEXT_FORMS}") from error
    return [(number, cells) for number, cells in rows if any(cells)]


def _under_heading(rows: list[Row], lines: list[tuple[int, str]]) -> list[Entry] | None:
    """What stands above the heading is a title."""
    for start, (_, heading) in enumerate(rows):
        columns = [_field_of(cell) for cell in heading]
        # In `label,name`, the label is the number.
        if columns.count("name") == 2 and "id" not in columns:
            columns = [
                "id" if cell.lower() in ("label", "class") else field
                for cell, field in zip(heading, columns, strict=True)
            ]
        # One word is a heading only at the top, and not where it could well be a class.
        alone = start == 0 and heading[0].lower() != "label" and sum(map(bool, heading)) == 1
        wide = sum(map(bool, columns)) > 1 or (start == 0 and len(heading) > 1)
        if "name" in columns and _only_words(heading) and (wide or alone):
            break
    else:
        return None

    def fields(cells: list[str]) -> dict[str, str]:
        if columns[-1] == "color":  # Its three numbers may be unquoted.
            cells = [*cells[: len(columns) - 1], " ".join(cells[len(columns) - 1 :])]
        if any(cells[len(columns) :]):
            raise InputError("It has more cells than the heading. Put such a name in quotes.")
        return {field: cell for field, cell in zip(columns, cells, strict=False) if field}

    data = dict(lines)
    body = [row for row in rows[start + 1 :] if row[0] in data and row[1] != heading]
    return _row_entries(body, fields) if len(columns) > 1 else _typed_entries(body)


def _only_words(cells: list[str]) -> bool:
    return not any(_WHOLE.fullmatch(cell) or _HEX.fullmatch(cell) for cell in cells)


def _by_look(cells: list[str]) -> dict[str, str]:
    """An id, a name and a colour can be told apart by how they look."""
    numbers, colors, names = [], [], []
    for cell in filter(None, cells):
        parts = re.findall(r"[^\s,()\[\]]+", cell)
        if _HEX.fullmatch(cell):
            colors.append(cell)
        elif all(map(_WHOLE.fullmatch, parts)):
            numbers += parts
        else:
            names.append(cell)
    if len(numbers) > 2:
        colors.append(" ".join(numbers[-3:]))
        del numbers[-3:]
    if len(names) != 1 or len(numbers) > 1 or len(colors) > 1:
        raise InputError(f"{', '.join(cells)!r} is not one class. {_TEXT_FORMS}")
    return {"id": "".join(numbers), "name": names[0], "color": "".join(colors)}


def _row_entries(
    rows: Iterable[tuple[int, _T]], fields: Callable[[_T], dict[str, str]]
) -> list[Entry]:
    entries = []
    for number, cells in rows:
        try:
            entries.append(_entry_from(fields(cells)))
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from error
    return entries


def _color_and_rest(line: str) -> tuple[str, str]:
    found = _TRAILING_COLOR.fullmatch(line)
    return (found[2], found[1]) if found else ("", line)


def _typed_entries(rows: list[Row]) -> list[Entry]:
    """A number beside a name is an id only if every line has one, unlike `zone 1`, `zone 2`."""
    if (
        rows
        and {"id", "name"} <= set(map(_field_of, " ".join(rows[0][1]).split())) <= _FIELDS.keys()
    ):
        rows = rows[1:]
    lines = [re.sub(r"\s#\s.*", "", _BULLET.sub("", " ".join(cells))).rstrip() for _, cells in rows]
    colors, names = zip(*map(_color_and_rest, lines), strict=True) if lines else ((), ())
    described = [{"name": name} for name in names]
    for form, order in ((_TRAILING_ID, ("name", "id")), (_LEADING_ID, ("id", "name"))):
        found = [match for name in names if (match := form.fullmatch(name))]
        split = [dict(zip(order, match.groups(), strict=True)) for match in found]
        distinct = len({each["name"] for each in split}) if form is _TRAILING_ID else len(split)
        if distinct == len(names):
            described = split
        elif form is _LEADING_ID and 2 * len(found) > len(names):
            raise InputError("Most lines start with an id, but not all. Start a title with #.")
    fields = (each | {"color": color} for each, color in zip(described, colors, strict=True))
    return _row_entries(zip((number for number, _ in rows), fields, strict=True), dict)


def yaml_entries(text: str) -> list[Entry]:
    """Read as nodes, so that a class `no` or `007` keeps its name, and a repeated key is seen."""
    try:
        node = yaml.compose(_BARE_HEX.sub(r"'\g<0>'", text), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(
            f"It is not YAML: {' '.join(str(error).split())}. {_YAML_FORMS}"
        ) from error
    if isinstance(node, MappingNode):
        lists = [value for key, value in node.value if _text(key).lower() in _LIST_KEYS]
        node = next((each for each in lists if not isinstance(each, ScalarNode)), node)
    if isinstance(node, MappingNode):
        return [_keyed(key, value) for key, value in node.value]
    if isinstance(node, SequenceNode):
        return [_item(item) for item in node.value]
    raise InputError(f"It holds no list. {_YAML_FORMS}")


def _text(node: Node) -> str:
    """Of one value, or of a colour's three."""
    parts = node.value if isinstance(node, SequenceNode) else [node]
    if not all(isinstance(part, ScalarNode) for part in parts):
        raise InputError(f"Line {node.start_mark.line + 1} is nested too deeply. {_YAML_FORMS}")
    return ", ".join(part.value for part in parts)


def _fields(node: MappingNode) -> dict[str, str]:
    found = [(_field_of(_text(key)), _text(key), value) for key, value in node.value]
    # Hydra writes {label: 1, name: cup}.
    named = any(key == "name" for _, key, _ in found)
    return {
        "id" if named and key == "label" else field: _text(value)
        for field, key, value in found
        if field
    }


def _item(node: Node) -> Entry:
    if isinstance(node, ScalarNode):
        return _entry_from({"name": node.value})
    if not isinstance(node, MappingNode):
        raise InputError(
            f"Line {node.start_mark.line + 1} is a list inside the list. {_YAML_FORMS}"
        )
    if len(node.value) == 1 and _field_of(_text(node.value[0][0])) != "name":
        return _keyed(*node.value[0])
    return _entry_from(_fields(node))


def _keyed(key: Node, value: Node) -> Entry:
    known = "id" if _WHOLE.fullmatch(_text(key)) else "name"
    if isinstance(value, MappingNode):
        return _entry_from({known: _text(key)} | _fields(value))
    if known == "id":
        return _entry_from({"id": _text(key), "name": _text(value)})
    other = "id" if _WHOLE.fullmatch(_text(value)) else "color"
    return _entry_from({"name": _text(key), other: _text(value)})


def _field_of(heading: str) -> str | None:
    """What a column or a key holds, if it is anything that we use."""
    words = " ".join(re.findall(r"[^\W_]+", heading.casefold())) or heading.strip()
    return next((field for field, form in _FIELDS.items() if re.fullmatch(form, words)), None)


def _entry_from(fields: dict[str, str]) -> Entry:
    fields = {field: text.strip() for field, text in fields.items() if text.strip()}
    name = " ".join(unicodedata.normalize("NFC", fields.get("name", "")).replace("\0", "").split())
    name = without_text_mark(name)
    if not name:
        raise InputError("A class has no name. Give it one.")
    parts = " ".join(fields[part] for part in "rgb" if part in fields)
    color = fields.get("color", parts)
    return Entry(name, _id(fields.get("id"), name), _color(color, name) if color else None)


def _id(text: str | None, name: str) -> int | None:
    if text is None:
        return None
    if not (number := _WHOLE.fullmatch(text)) or not 0 <= int(number[1]) <= UNLABELLED:
        raise InputError(
            f"Class {name!r} has id {text!r}. Use 0 to 254, or 255 for what is unlabelled."
        )
    return int(number[1])


def _color(text: str, name: str) -> Color:
    numbers = [_WHOLE.fullmatch(part) for part in re.findall(r"[^\s,;()\[\]]+", text)]
    digits = re.fullmatch(r"(?:0x)?([\da-f]{6})", text, re.IGNORECASE)
    try:
        if len(numbers) == 3 and all(numbers):
            red, green, blue = bytes(int(number[1]) for number in numbers if number)
        else:
            red, green, blue = bytes(ImageColor.getrgb(f"#{digits[1]}" if digits else text)[:3])
    except ValueError as error:
        raise InputError(
            f"Class {name!r} has colour {text!r}. Write it as #ff8000, or as three numbers of 0 "
            "to 255."
        ) from error
    return red, green, blue
