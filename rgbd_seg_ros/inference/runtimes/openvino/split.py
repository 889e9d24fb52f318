"""Splits a graph, so that geometry can run in float32 beside a network in bf16.

bf16 has 8 bits: too few for differences of depth, or for sampling positions.
"""

from typing import Any

import openvino as ov

from rgbd_seg_ros.inference.runtimes.openvino.operators import BilinearSampling


def split_off_geometry(graph: Any) -> tuple[Any, Any]:
    """From (depth, camera) to (the camera, *derived), and from (the rest, *derived) onward."""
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
