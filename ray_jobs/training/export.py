"""Writes a hub model's architecture as a graph folder, leaving its weights on the hub."""

import hashlib
import inspect
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
import torch
from huggingface_hub import hf_hub_download

from debatewatch.core.models.activation_scales import SCALES_FILE, measured_scales
from debatewatch.core.models.compiler import GRAPH_FILE, GraphManifest, Placement, filled_graph
from debatewatch.core.models.heads import Floats
from debatewatch.core.models.hub import HubModel

_SCALE_SAMPLES = 100


def pin(name: str) -> HubModel:
    """The model at the commit that the hub serves now, or a local folder as it is."""
    if Path(name).is_dir():
        return HubModel(name=str(Path(name).resolve()))
    return HubModel(name=name, revision=Path(hf_hub_download(name, "config.json")).parent.name)


def _identity(tensor: Floats) -> tuple[tuple[int, ...], bytes]:
    return tensor.shape, hashlib.sha1(np.ascontiguousarray(tensor, np.float32).data).digest()


class _Unbatched(torch.nn.Module):
    """One unpadded input needs no attention mask. Gives token states, or a classifier's logits."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, token_type_ids: torch.Tensor) -> torch.Tensor:
        typed = "token_type_ids" in inspect.signature(self.model.forward).parameters
        types = {"token_type_ids": token_type_ids} if typed else {}
        output: torch.Tensor = self.model(input_ids=input_ids, **types)[0]
        return output


def export_graph(model: torch.nn.Module, base: HubModel, max_tokens: int, folder: Path) -> None:
    """`model` must hold the weights of `base` unchanged: they are recognised by value."""
    names = ["input_ids", "token_type_ids"]
    example = torch.full((1, 9), 5), torch.zeros((1, 9), dtype=torch.long)
    exported = io.BytesIO()
    torch.onnx.export(
        _Unbatched(model).eval(),
        example,
        exported,  # type: ignore[arg-type]
        input_names=names,
        dynamic_axes={name: {1: "tokens"} for name in names},
        opset_version=20,
        dynamo=False,
    )
    graph = onnx.load_from_string(exported.getvalue())

    known = {}
    for name, tensor in safetensors.numpy.load_file(base.file("model.safetensors")).items():
        known[_identity(tensor.T)] = Placement(tensor=name, transposed=True)
        known[_identity(tensor)] = Placement(tensor=name, transposed=False)
    placements = {}
    for initializer in graph.graph.initializer:
        if place := known.get(_identity(onnx.numpy_helper.to_array(initializer))):
            placements[initializer.name] = place
            initializer.ClearField("raw_data")
    for node in graph.graph.node:
        node.ClearField("doc_string")

    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(graph, folder / GRAPH_FILE)
    GraphManifest(base=base, max_tokens=max_tokens, placements=placements).save(folder)


def measure_scales(folder: Path, texts: Sequence[str]) -> None:
    """From texts like those that the graph will read. Without scales, int8 is much noisier."""
    manifest = GraphManifest.load(folder)
    drawn = manifest.base.tokenizer().encode_batch(list(texts[:: 1 + len(texts) // _SCALE_SAMPLES]))
    samples = (each.ids[: manifest.max_tokens] for each in drawn)
    scales = measured_scales(filled_graph(folder, manifest), samples)
    safetensors.numpy.save_file(scales, folder / SCALES_FILE)
