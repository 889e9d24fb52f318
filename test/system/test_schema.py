from typing import Literal

import pytest
from pydantic import BaseModel, Field

from rgbd_seg_ros import ClassTable
from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.system.schema import parse_settings


class Settings(BaseModel, frozen=True, extra="forbid"):
    max_rate: float = Field(0, ge=0, le=100)
    rotation: Literal["auto"] | int = "auto"


def test_a_pydantic_model_is_made_from_plain_values():
    assert parse_settings(Settings, {"max_rate": 5}) == Settings(max_rate=5.0)


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (Settings, {"max_rate": 101}, "^`max_rate` is 101. .* less than or equal to 100"),
        (Settings, {"maxrate": 1}, "no setting `maxrate`. Use max_rate.$"),
        (Settings, {"rotation": "up"}, "^`rotation` is 'up'. .*'auto'.* integer"),
        (Settings, {1: 2}, "no setting `1`"),
        (ClassTable, {}, "^`entries` is missing"),
        (ClassTable, {"entries": [{"id": 1, "name": "a"}]}, "^`entries.0.color` is missing"),
        (ClassTable, {"entries": [], "size": 0}, "no setting `size`"),
        (ClassTable, {"entries": []}, "^The class table is empty"),
    ],
)
def test_a_fault_names_its_setting(kind, values, message):
    with pytest.raises(InputError, match=message):
        parse_settings(kind, values)
