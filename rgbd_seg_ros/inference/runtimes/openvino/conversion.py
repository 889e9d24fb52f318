"""From a PyTorch network to OpenVINO graphs, with the Numba kernels as operators in them."""

import warnings
from typing import Any

import openvino as ov
import torch
from openvino.frontend.pytorch import ConversionExtension, ModuleExtension

from rgbd_seg_ros.geometry.pinhole import Size
from rgbd_seg_ros.inference.quantize import quantize
from rgbd_seg_ros.inference.runtimes.graph import Graph
from rgbd_seg_ros.models.model_file import Model
from rgbd_seg_ros.ops import DifferentialConv2d, differential_cpu, sampling_cpu
from rgbd_seg_ros.ops.kernels import use_threads
from rgbd_seg_ros.ops.sampling import Sampler

new_operators: list[Any] = []
"""OpenVINO never frees an operator that is written in Python, nor the weights that feed it. Whoever
makes a graph takes its operators from here, and cuts them off from their inputs when it is done."""


class _Operator(ov.Op):  # type: ignore[misc]
    class_type_info: Any

    def __init__(self, inputs: list[Any] | None = None) -> None:
        super().__init__(self, inputs)
        new_operators.append(self)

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


def _extensions() -> list[Any]:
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


@torch.no_grad()
def convert(model: Model, cells: Size, *, int8: bool, encoded: bool) -> tuple[Any, Any]:
    """The geometry's graph, and the network's."""
    graph = Graph(model.network, cells, encoded=encoded)
    if int8:
        quantize(graph.network, model.ranges)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That sizes become constants, which is the intent.
        whole = ov.convert_model(
            graph,
            example_input=graph.example,
            input=[tuple(tensor.shape) for tensor in graph.example],
            extension=_extensions(),
        )
    return _split_off_geometry(whole)


def _split_off_geometry(graph: Any) -> tuple[Any, Any]:
    """From (depth, camera) to (the camera, *derived), and from (the rest, *derived) onward.

    So geometry can run in float32. bf16 has too few bits for differences of depth or for positions.
    """
    color, depth, camera, *encoded = graph.get_parameters()
    features = {each.get_name() for each in (color, *encoded)}
    geometry = {depth.get_name(), camera.get_name()}
    derived: dict[Any, Any] = {}
    for node in graph.get_ordered_ops():
        sources = [(port, port.get_source_output()) for port in node.inputs()]
        parents = {source.get_node().get_name() for _, source in sources}
        if parents & features or node.get_type_name() in ("Convolution", BilinearSampling.__name__):
            features.add(node.get_name())
            for port, source in sources:
                if source.get_node().get_name() in geometry:
                    if source not in derived:
                        derived[source] = ov.op.Parameter(ov.Type.f32, source.get_partial_shape())
                    port.replace_source_output(derived[source].output(0))
        elif parents & geometry:
            geometry.add(node.get_name())
    # The camera gives the first graph an output even where the network ignores depth.
    return (
        ov.Model([camera.output(0), *derived], [depth, camera]),
        ov.Model(graph.get_results(), [color, *encoded, *derived.values()]),
    )
