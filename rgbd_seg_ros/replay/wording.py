"""The node's cures, in the terms of the command line."""

import re

_REWORDINGS = (
    (r"\bremap input/(\w+)", "set --{}"),
    (r"\bRemap input/(\w+)", "Set --{}"),
    (r"\b(camera):=", "--{} "),
    (
        r"(?<![\w/'])(max_time_offset|assume_registered|depth_to_color|class_groups|mask_classes)"
        r"(?![\w/'])",
        "--{}",
    ),
)
_TENSES = {
    "has come on": "is on",
    "No depth is arriving on": "No depth of this moment is on",
    "publish it on /tf_static": "record /tf_static",
    "the colour camera's CameraInfo.": "the colour camera's CameraInfo, or give --intrinsics.",
}


def in_option_terms(message: str) -> str:
    for pattern, form in _REWORDINGS:
        for found in reversed(list(re.finditer(pattern, message))):
            option = form.format(found[1].replace("_", "-"))
            message = message[: found.start()] + option + message[found.end() :]
    for live, recorded in _TENSES.items():
        message = message.replace(live, recorded)
    return message
