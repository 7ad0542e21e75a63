"""A hub transformer as an int8 ONNX model, compiled on first use without PyTorch.

A graph folder holds an ONNX graph with the hub's weights taken out, a manifest that says where
each of them goes, and perhaps a LoRA adapter. That keeps shipped models to a few megabytes.
"""

import json
import logging
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import safetensors.numpy
from filelock import FileLock

from debatewatch.core.folders import cache_folder, fingerprint, publishing, writing_cache
from debatewatch.core.formats import Manifest
from debatewatch.core.models.heads import Floats
from debatewatch.core.models.hub import HubModel
from debatewatch.core.records import Record

if TYPE_CHECKING:
    from onnx import ModelProto

log = logging.getLogger(__name__)

GRAPH_FILE = "graph.onnx"
ADAPTER_FILE = "adapter_model.safetensors"
ADAPTER_CONFIG_FILE = "adapter_config.json"
_COMPILER_VERSION = "1"


class Placement(Record):
    """Which tensor of the hub checkpoint fills an initializer of the graph."""

    tensor: str
    transposed: bool


class GraphManifest(Manifest):
    format: Literal[1] = 1
    base: HubModel
    max_tokens: int
    placements: dict[str, Placement]


def _merged_weights(folder: Path, base: HubModel) -> dict[str, Floats]:
    weights = safetensors.numpy.load_file(base.file("model.safetensors"))
    if (folder / ADAPTER_FILE).exists():
        config = json.loads((folder / ADAPTER_CONFIG_FILE).read_text("utf-8"))
        adapter = safetensors.numpy.load_file(folder / ADAPTER_FILE)
        for key in (key for key in adapter if ".lora_A." in key):
            down = adapter[key].astype(np.float32)
            up = adapter[key.replace(".lora_A.", ".lora_B.")].astype(np.float32)
            suffix = key.removeprefix("base_model.model.").replace(".lora_A.", ".")
            (name,) = (name for name in weights if name.endswith(suffix))
            weights[name] = weights[name] + config["lora_alpha"] / config["r"] * (up @ down)
    return weights


def filled_graph(folder: Path, manifest: GraphManifest) -> "ModelProto":
    """The graph with the hub's weights in place, and its adapter merged in."""
    import onnx

    weights = _merged_weights(folder, manifest.base)
    model = onnx.load(folder / GRAPH_FILE)
    for initializer in model.graph.initializer:
        if place := manifest.placements.get(initializer.name):
            tensor = weights[place.tensor].astype(np.float32, copy=False)
            initializer.raw_data = (tensor.T if place.transposed else tensor).tobytes()
    return model


def _compile(folder: Path, manifest: GraphManifest, output: Path, *, int8: bool) -> None:
    import onnx
    from onnxruntime.quantization import quant_utils, quantize_dynamic

    from debatewatch.core.models.activation_scales import SCALES_FILE, smooth

    model = filled_graph(folder, manifest)
    if not int8:
        onnx.save(model, output)
        return
    if (folder / SCALES_FILE).exists():
        smooth(model, safetensors.numpy.load_file(folder / SCALES_FILE))
    # Unmarked, the quantizer logs advice through the root logger, which is the caller's to set up.
    quant_utils.add_pre_process_metadata(model)
    # Given the model itself, the quantizer would copy it to a temporary folder that nobody clears.
    onnx.save(model, exact := output.with_name("exact.onnx"))
    del model
    # Without reduce_range, CPUs that lack VNNI overflow their 16-bit accumulators.
    quantize_dynamic(
        exact, output, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
    )
    exact.unlink()


def compiled(folder: Path, manifest: GraphManifest, *, int8: bool, again: bool = False) -> Path:
    """The cached folder that holds the runnable graph and its tokenizer."""
    name = f"{fingerprint(folder)}-{'int8' if int8 else 'fp32'}-{_COMPILER_VERSION}"
    cached = cache_folder() / "compiled" / name
    # A cache that has it may be read-only.
    if again or not os.access(cached, os.R_OK):
        with writing_cache(), FileLock(cached.with_suffix(".lock")):
            if again or not cached.exists():
                log.info("Preparing %s for this CPU (first run only)", manifest.base.name)
                with publishing(cached) as draft:
                    _compile(folder, manifest, draft / GRAPH_FILE, int8=int8)
                    shutil.copyfile(manifest.base.file("tokenizer.json"), draft / "tokenizer.json")
    return cached
