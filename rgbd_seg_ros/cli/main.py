"""The `rgbd-seg` entry point."""

import signal
import sys

import typer

from rgbd_seg_ros.cli.bench import bench
from rgbd_seg_ros.cli.convert import convert
from rgbd_seg_ros.cli.demo import demo
from rgbd_seg_ros.cli.doctor import doctor
from rgbd_seg_ros.cli.evaluate import evaluate
from rgbd_seg_ros.cli.explain import explain
from rgbd_seg_ros.cli.export import export
from rgbd_seg_ros.cli.options import as_option
from rgbd_seg_ros.cli.progress import console, show_log
from rgbd_seg_ros.cli.segment import segment
from rgbd_seg_ros.cli.train import train
from rgbd_seg_ros.core.errors import RgbdSegError
from rgbd_seg_ros.system.signals import tidy_stop

app = typer.Typer(
    help="Semantic segmentation of RGB-D frames.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(demo)
app.command()(segment)
app.command()(convert)
app.command()(train)
app.command("eval")(evaluate)
app.command()(explain)
app.command()(export)
app.command()(bench)
app.command()(doctor)

_INSTALL_FIX = (
    "Install it, or run `make setup` or `pip install '.[train]'` in the package's folder."
)


def main() -> None:
    show_log()
    try:
        with tidy_stop():
            app(prog_name="rgbd-seg")
    except RgbdSegError as error:
        console.print(f"Error: {error.message(as_option)}")
        sys.exit(1)
    except ModuleNotFoundError as error:
        console.print(f"Error: {sys.executable} cannot import {error.name}. {_INSTALL_FIX}")
        sys.exit(1)
    except KeyboardInterrupt:
        console.print("Stopped.")
        sys.exit(128 + signal.SIGINT)
