"""Writes the node's parameter file and the docs' table of parameters from the settings."""

import json
import re
import textwrap
from pathlib import Path

from rgbd_seg_ros.pipeline.settings import NodeSettings, is_live

ROOT = Path(__file__).parents[1]
FIELDS = {
    name: (
        json.dumps(field.default) if field.default in ("", True, False) else str(field.default),
        f"{field.description}{' It may change while the node runs.' * is_live(field)}",
    )
    for name, field in NodeSettings.model_fields.items()
}


def parameter_file() -> str:
    entries = (
        textwrap.indent(textwrap.fill(text, 94), "# ") + f"\n{name}: {default}\n"
        for name, (default, text) in FIELDS.items()
    )
    return (
        "# The node's parameters, at their defaults. Copy this file, edit it, and pass it as "
        "params_file.\n/**/segmentation:\n  ros__parameters:\n"
        + textwrap.indent("\n".join(entries), "    ")
    )


def _as_markdown(text: str) -> str:
    return re.sub(r"(?<= )'(.+?)'", r"`\1`", text)


def node_page() -> str:
    heading = "| Parameter | Default | Meaning |\n|---|---|---|\n"
    rows = "".join(
        f"| `{name}` | `{default}` | {_as_markdown(text)} |\n"
        for name, (default, text) in FIELDS.items()
    )
    before, _, after = (ROOT / "docs/node.md").read_text().partition(heading)
    return before + heading + rows + after[after.index("\n\n") + 1 :]


FILES = {"config/segmentation.yaml": parameter_file, "docs/node.md": node_page}

if __name__ == "__main__":
    for path, content in FILES.items():
        (ROOT / path).write_text(content())
