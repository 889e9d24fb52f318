"""One class of a list, from the words that describe it."""

import re
import unicodedata
from typing import NamedTuple

from PIL import ImageColor

from rgbd_seg_ros.core.classes import UNLABELLED, Color
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.outputs.class_csv import without_text_mark

# Spreadsheets and pandas write 3 as 3.0.
WHOLE = re.compile(r"([-+]?\d{1,9})(?:[.,]0+)?")
HEX = re.compile(r"(?:#|0x)[\da-f]{6}(?:ff)?", re.IGNORECASE)

_FIELDS = {
    "id": r"((class|label|category)? ?(id|index|idx|number))|no|nr|#|(pixel )?value",
    "name": r"(class|label|category)? ?names?|class(es)?|labels?|category",
    "color": r"((hex|rgb) )?colou?r( (hex|rgb|code))?|rgb|hex",
    "r": "r|red",
    "g": "g|green",
    "b": "b|blue",
}


class Entry(NamedTuple):
    name: str
    id: int | None = None
    color: Color | None = None


def field_of(heading: str) -> str | None:
    """What a column or a key holds, if it is anything that we use."""
    words = " ".join(re.findall(r"[^\W_]+", heading.casefold())) or heading.strip()
    return next((field for field, form in _FIELDS.items() if re.fullmatch(form, words)), None)


def entry_from(fields: dict[str, str]) -> Entry:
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
    if not (number := WHOLE.fullmatch(text)) or not 0 <= int(number[1]) <= UNLABELLED:
        raise InputError(
            f"Class {name!r} has id {text!r}. Use 0 to 254, or 255 for what is unlabelled."
        )
    return int(number[1])


def _color(text: str, name: str) -> Color:
    numbers = [WHOLE.fullmatch(part) for part in re.findall(r"[^\s,;()\[\]]+", text)]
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
