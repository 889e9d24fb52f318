"""The pinhole camera model."""

import math
from dataclasses import dataclass, field, replace

from rgbd_seg_ros.core.errors import InputError


@dataclass(frozen=True)
class Intrinsics:
    """Focal lengths and principal point in pixels, with pixel centres at integers."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = field(default=(), kw_only=True)
    """Coefficients in OpenCV's order: k1, k2, p1, p2, k3..."""

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, float(getattr(self, name)))
        object.__setattr__(self, "distortion", tuple(map(float, self.distortion)))
        if not (all(map(math.isfinite, self.pinhole)) and self.fx > 0 and self.fy > 0):
            raise InputError(
                f"Intrinsics fx={self.fx}, fy={self.fy}, cx={self.cx}, cy={self.cy} describe no "
                "camera: all must be finite, and fx and fy positive. Calibrate the camera."
            )

    @property
    def pinhole(self) -> tuple[float, float, float, float]:
        return self.fx, self.fy, self.cx, self.cy

    def scaled(self, x: float, y: float) -> "Intrinsics":
        """The intrinsics of the image resized by these factors."""
        return replace(
            self,
            fx=self.fx * x,
            fy=self.fy * y,
            cx=(self.cx + 0.5) * x - 0.5,
            cy=(self.cy + 0.5) * y - 0.5,
        )
