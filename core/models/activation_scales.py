"""Evens out a graph's activations before it is quantized, as SmoothQuant does (Xiao et al. 2023).

A few channels of a transformer run ten times higher than the rest, and would take most of int8's
range. Dividing them down, and their weights up, leaves each product as it was.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from debatewatch.core.models.heads import Floats

SCALES_FILE = "scales.safetensors"


def _products(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    weights = {each.name for each in model.graph.initializer}
    return [n for n in model.graph.node if n.op_type == "MatMul" and n.input[1] in weights]


def measured_scales(model: onnx.ModelProto, samples: Iterable[Sequence[int]]) -> dict[str, Floats]:
    """For each product's input, by channel. `samples` are token ids. This uses the model up."""
    names = list(dict.fromkeys(node.input[0] for node in _products(model)))
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = onnxruntime.InferenceSession(model.SerializeToString())
    seen = []
    for ids in samples:
        given = {"input_ids": np.array([ids]), "token_type_ids": np.zeros((1, len(ids)), np.int64)}
        outputs = session.run(names, {each.name: given[each.name] for each in session.get_inputs()})
        seen.append([np.abs(each[0]).max(0) for each in outputs])
    peaks = (np.max(each, 0) for each in zip(*seen, strict=True))
    return {n: np.sqrt(np.maximum(p / np.median(p), 1)) for n, p in zip(names, peaks, strict=True)}


def smooth(model: onnx.ModelProto, scales: Mapping[str, Floats]) -> None:
    graph = model.graph
    weights = {each.name: each for each in graph.initializer}
    for node in _products(model):
        weight = weights[node.input[1]]
        weight.raw_data = (numpy_helper.to_array(weight) * scales[node.input[0]][:, None]).tobytes()
        node.input[0] += "/smooth"
    for name, scale in scales.items():
        graph.initializer.append(numpy_helper.from_array(1 / scale, f"{name}/scale"))
        source = next(number for number, node in enumerate(graph.node) if name in node.output)
        divide = helper.make_node("Mul", [name, f"{name}/scale"], [f"{name}/smooth"])
        graph.node.insert(source + 1, divide)
