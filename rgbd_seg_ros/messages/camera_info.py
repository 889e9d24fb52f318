"""sensor_msgs/CameraInfo to intrinsics and back."""

import math
from contextlib import suppress

import numpy as np

from rgbd_seg_ros.core.errors import InputError
from rgbd_seg_ros.core.intrinsics import Intrinsics
from rgbd_seg_ros.messages.types import Message, MessageTypes

# The fisheye model, "equidistant", gives its coefficients another meaning.
_OPENCV_MODELS = ("plumb_bob", "rational_polynomial")
_PLUMB_BOB_COEFFICIENTS = 5
_MOST_COEFFICIENTS = 14
_WIDEST_RAY = math.tan(math.radians(85))


def intrinsics_from_message(
    message: Message, width: int, height: int, *, rectified: bool = False
) -> Intrinsics:
    """The intrinsics of an image of this size: from K, or from P for a rectified image.

    Some drivers fill in only one of the two, so each stands in for the other.
    """
    fx, fy, cx, cy = _calibration(message, rectified).pinhole
    roi = message.roi
    bin_x, bin_y = message.binning_x or 1, message.binning_y or 1
    intrinsics = Intrinsics(
        fx / bin_x,
        fy / bin_y,
        (cx - roi.x_offset) / bin_x,
        (cy - roi.y_offset) / bin_y,
        distortion=() if rectified else _distortion(message),
    )
    info_width = (roi.width or message.width) // bin_x
    info_height = (roi.height or message.height) // bin_y
    # Some drivers leave the size at zero.
    if (info_width, info_height) == (width, height) or 0 in (info_width, info_height):
        return intrinsics
    # A resize rounds each side to a whole pixel.
    if abs(width * info_height - height * info_width) >= max(info_width, info_height):
        raise InputError(
            f"CameraInfo describes a {info_width}x{info_height} image, but the image is "
            f"{width}x{height}, which is another shape. Use the CameraInfo topic of this very "
            "image, or calibrate the camera at this size."
        )
    return intrinsics.scaled(width / info_width, height / info_height)


def exact_intrinsics(message: Message, width: int, height: int, rectified: bool) -> Intrinsics:
    """For making 3D points, which are wrong under a distortion that `Intrinsics` cannot hold."""
    known = message.distortion_model in _OPENCV_MODELS and not any(message.d[_MOST_COEFFICIENTS:])
    if not rectified and not known and any(message.d):
        raise InputError(
            f"CameraInfo has the distortion model {message.distortion_model!r}, but depth needs "
            f"{' or '.join(_OPENCV_MODELS)} with up to 14 coefficients. Use rectified images."
        )
    intrinsics = intrinsics_from_message(message, width, height, rectified=rectified)
    check_fits_lens(intrinsics, width, height, "CameraInfo")
    return intrinsics


def check_fits_lens(intrinsics: Intrinsics, width: int, height: int, origin: str) -> None:
    fx, fy, cx, cy = intrinsics.pinhole
    widest_ray = max(abs(cx) / fx, abs(width - cx) / fx, abs(cy) / fy, abs(height - cy) / fy)
    if widest_ray > _WIDEST_RAY:
        raise InputError(
            f"{origin} has fx={fx:g}, fy={fy:g}, cx={cx:g}, cy={cy:g}, which fit no lens on a "
            f"{width}x{height} image. They must be in pixels. Calibrate the camera."
        )


def camera_info_message(
    types: MessageTypes, header: Message, intrinsics: Intrinsics, width: int, height: int
) -> Message:
    fx, fy, cx, cy = intrinsics.pinhole
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    rational = len(intrinsics.distortion) > _PLUMB_BOB_COEFFICIENTS
    padding = (0.0,) * (_PLUMB_BOB_COEFFICIENTS - len(intrinsics.distortion))
    return types.build(
        "sensor_msgs/msg/CameraInfo",
        header=header,
        height=height,
        width=width,
        distortion_model="rational_polynomial" if rational else "plumb_bob",
        d=np.array(intrinsics.distortion + padding),
        k=matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([matrix, np.zeros(3)]).ravel(),
        binning_x=0,
        binning_y=0,
        roi=types.build(
            "sensor_msgs/msg/RegionOfInterest",
            x_offset=0,
            y_offset=0,
            height=0,
            width=0,
            do_rectify=False,
        ),
    )


def _calibration(message: Message, rectified: bool) -> Intrinsics:
    k, p = message.k, message.p
    raw, projected = (k[0], k[4], k[2], k[5]), (p[0], p[5], p[2], p[6])
    for pinhole in (projected, raw) if rectified else (raw, projected):
        with suppress(InputError):
            return Intrinsics(*pinhole)
    raise InputError(
        f"CameraInfo holds no calibration: fx is {k[0]} in K and {p[0]} in P. Calibrate the "
        "camera, and give the file to its driver (usually as camera_info_url)."
    )


def _distortion(message: Message) -> tuple[float, ...]:
    coefficients = tuple(message.d)
    usable = message.distortion_model in _OPENCV_MODELS and all(map(math.isfinite, coefficients))
    return coefficients if usable and any(coefficients) else ()
