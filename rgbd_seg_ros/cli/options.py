"""Arguments and options that several commands share. Most follow from the settings."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from rgbd_seg_ros.pipeline.settings import (
    CameraSettings,
    InputSettings,
    ModelSettings,
    PipelineSettings,
    Settings,
)

_PANELS = {
    CameraSettings: "Camera",
    InputSettings: "Input",
    ModelSettings: "Model",
    PipelineSettings: "Labels",
}


def as_option(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _help(name: str) -> Any:
    return typer.Option(help=ModelSettings.model_fields[name].description)


Model = Annotated[str, _help("model")]
Detail = Annotated[str, _help("detail")]
Device = Annotated[str, _help("device")]
Threads = Annotated[int | None, typer.Option(help="The most CPU threads to use.")]
Bag = Annotated[Path, typer.Argument(help="A labelled bag, as `rgbd-seg convert` writes.")]


def with_settings(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Shows Typer an option for each field of a command's `Settings` parameters."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        parameters = inspect.signature(command).parameters
        kinds: dict[str, type[Settings]] = {
            name: each.annotation
            for name, each in parameters.items()
            if each.annotation in [*_PANELS]
        }

        def run(**values: Any) -> None:
            for name, kind in kinds.items():
                given = {key: values.pop(key) for key in kind.model_fields if key in values}
                values[name] = kind.parse(given)
            command(**values)

        own = [each for name, each in parameters.items() if name not in kinds]
        options = [
            _option(kind, name)
            for kind in kinds.values()
            for name in kind.model_fields
            if name not in left_out
        ]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
        return run

    return decorate


def _option(kind: type[Settings], name: str) -> inspect.Parameter:
    field = kind.model_fields[name]
    option = typer.Option(help=field.description, rich_help_panel=_PANELS[kind])
    # A setting such as "a number, or auto" comes as text, and checks itself.
    shown = field.annotation if field.default is None else type(field.default)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[shown, option],
    )
