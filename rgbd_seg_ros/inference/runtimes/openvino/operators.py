"""The Numba kernels as OpenVINO operators, so that a whole network is one compiled graph."""

from typing import Any

import openvino as ov
import torch
from openvino.frontend.pytorch import ConversionExtension, ModuleExtension

from rgbd_seg_ros.ops import DifferentialConv2d, differential_cpu, sampling_cpu
from rgbd_seg_ros.ops.numba_support import use_threads
from rgbd_seg_ros.ops.sampling import Sampler


class _Operator(ov.Op):  # type: ignore[misc]
    class_type_info: Any

    def __init__(self, inputs: list[Any] | None = None) -> None:
        super().__init__(self, inputs)

    def get_type_info(self) -> Any:
        return self.class_type_info

    def clone_with_new_inputs(self, inputs: list[Any]) -> "_Operator":
        return type(self)(inputs)

    def visit_attributes(self, visitor: Any) -> bool:
        return True

    def has_evaluate(self) -> bool:
        return True

    def evaluate(self, outputs: list[Any], inputs: list[Any]) -> bool:
        use_threads(1)  # OpenVINO's idle workers spin on the other cores.
        self.compute(outputs[0].data, *(tensor.data for tensor in inputs))
        return True


class DifferentialConvolution(_Operator):
    class_type_info = ov.DiscreteTypeInfo("DifferentialConvolution", "extension")

    def validate_and_infer_types(self) -> None:
        self.set_output_type(0, ov.Type.f32, self.get_input_partial_shape(0))

    def compute(self, y: Any, x: Any, weight: Any, dilation: Any) -> None:
        y[:] = differential_cpu.convolve(x, weight, int(dilation[0]))


class BilinearSampling(_Operator):
    class_type_info = ov.DiscreteTypeInfo("BilinearSampling", "extension")

    def validate_and_infer_types(self) -> None:
        x, positions = (self.get_input_partial_shape(index) for index in range(2))
        known = x.rank.is_static and positions.rank.is_static
        shape = [*(positions[axis] for axis in range(4)), x[3]] if known else [-1] * 5
        self.set_output_type(0, ov.Type.f32, ov.PartialShape(shape))

    def compute(self, samples: Any, x: Any, positions: Any) -> None:
        sampling_cpu.gather(x, positions, samples)


OPERATORS = (DifferentialConvolution, BilinearSampling)


def conversion_extensions() -> list[Any]:
    """Put the operators where the PyTorch modules were. While tracing, only shapes matter."""

    def conversion(operator: type[_Operator]) -> Any:
        return ConversionExtension(
            operator.__name__,
            lambda node: operator(
                [node.get_input(i) for i in range(node.get_input_size())]
            ).outputs(),
        )

    return [
        ModuleExtension(
            DifferentialConv2d,
            DifferentialConvolution.__name__,
            convert=lambda layer, op, x: op(x, layer.weight, torch.tensor([layer.dilation])),
            evaluate=lambda _, x, *__: torch.zeros_like(x),
        ),
        ModuleExtension(
            Sampler,
            BilinearSampling.__name__,
            convert=lambda _, op, x, positions: op(x.permute(0, 2, 3, 1), positions),
            evaluate=lambda _, x, positions: x.new_zeros((*positions.shape[:4], x.shape[3])),
        ),
        *map(conversion, OPERATORS),
    ]
