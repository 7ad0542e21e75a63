"""A hub transformer as an int8 ONNX model, compiled on first use without PyTorch.

A graph folder holds an ONNX graph with the hub's weights taken out, a manifest that says where
each of them goes, and perhaps a LoRA adapter. That keeps shipped models to a few megabytes.
"""

import functools
import hashlib
import json
import logging
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from filelock import FileLock
from numpy.typing import NDArray
from tokenizers import Tokenizer

from core.errors import DebatewatchError
from core.folders import cache_folder, publishing
from core.formats import Manifest
from core.records import Record

log = logging.getLogger(__name__)

Floats = NDArray[np.float32]
Heads = Mapping[str, Floats]
ENCODER_FOLDER = "encoder"
HEADS_FILE = "heads.safetensors"
GRAPH_FILE = "graph.onnx"
ADAPTER_FILE = "adapter_model.safetensors"
ADAPTER_CONFIG_FILE = "adapter_config.json"
_USABLE_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
# Ray, and people who run several workers on a host, give a process its share by this variable.
_SHARE = os.environ.get("OMP_NUM_THREADS", "")
CORES = max(1, min(4, _USABLE_CORES or 1, int(_SHARE) if _SHARE.isdecimal() else 4))
_COMPILER_VERSION = "1"


class HubModel(Record):
    """A model on the Hugging Face hub at one commit, or a local folder."""

    name: str
    revision: str | None = None

    def file(self, name: str) -> Path:
        if self.revision is None:
            return Path(self.name, name)
        import httpx
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except (OSError, httpx.HTTPError) as error:
            raise DebatewatchError(
                f"Could not download {name} of {self.name} from huggingface.co: {error}. "
                "The first run needs a connection; later runs do not."
            ) from error

    def tokenizer(self) -> Tokenizer:
        tokenizer: Tokenizer = Tokenizer.from_file(str(self.file("tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A transcript that says "[SEP]" means those characters.
        tokenizer.encode_special_tokens = True
        return tokenizer


class Placement(Record):
    """Which tensor of the hub checkpoint fills an initializer of the graph."""

    tensor: str
    transposed: bool


class GraphManifest(Manifest):
    format: Literal[1] = 1
    base: HubModel
    max_tokens: int
    placements: dict[str, Placement]


def linear(heads: Heads, name: str, inputs: Floats) -> Floats:
    outputs: Floats = inputs @ heads[f"{name}.weight"].T + heads[f"{name}.bias"]
    return outputs


def fingerprint(folder: Path) -> str:
    """A short digest of a folder's files."""
    digest = hashlib.sha256()
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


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


def _compile(folder: Path, manifest: GraphManifest, output: Path, *, int8: bool) -> None:
    import onnx
    from onnxruntime.quantization import quant_utils, quantize_dynamic

    weights = _merged_weights(folder, manifest.base)
    model = onnx.load(folder / GRAPH_FILE)
    for initializer in model.graph.initializer:
        if place := manifest.placements.get(initializer.name):
            tensor = weights[place.tensor].astype(np.float32, copy=False)
            initializer.raw_data = (tensor.T if place.transposed else tensor).tobytes()
    del weights
    if not int8:
        onnx.save(model, output)
        return
    # Unmarked, the quantizer logs advice through the root logger, which is the caller's to set up.
    quant_utils.add_pre_process_metadata(model)
    # Without reduce_range, CPUs that lack VNNI overflow their 16-bit accumulators.
    quantize_dynamic(
        model, output, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
    )


@functools.lru_cache(4)
def _session(graph: Path, threads: int) -> Any:
    """Kept for the next debate. The path names the graph's content, so it cannot go stale."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Several sessions take turns, and idle ones must not spin on the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=["CPUExecutionProvider"],
        # This fused kernel is slower than the two that it replaces.
        disabled_optimizers=["SkipLayerNormFusion"],
    )


class CompiledGraph:
    """Runs one input at a time, so that no output depends on a batch."""

    def __init__(self, folder: Path, *, int8: bool = True, threads: int = CORES) -> None:
        manifest = GraphManifest.load(folder)
        precision = "int8" if int8 else "fp32"
        name = f"{fingerprint(folder)}-{precision}-{_COMPILER_VERSION}"
        compiled = cache_folder() / "compiled" / name
        with FileLock(compiled.with_suffix(".lock")):
            if not compiled.exists():
                log.info("Preparing %s for this CPU (first run only)", manifest.base.name)
                with publishing(compiled) as draft:
                    _compile(folder, manifest, draft / GRAPH_FILE, int8=int8)
                    shutil.copyfile(manifest.base.file("tokenizer.json"), draft / "tokenizer.json")
        self.tokenizer = HubModel(name=str(compiled)).tokenizer()
        self.tokenizer.enable_truncation(manifest.max_tokens)
        self._session = _session(compiled / GRAPH_FILE, threads)
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, text: str) -> Floats:
        return self.run(self.tokenizer.encode(text).ids)

    def run(self, first: Sequence[int], second: Sequence[int] = ()) -> Floats:
        """Takes the token ids of a text, or of each text of a pair."""
        given = {
            "input_ids": [*first, *second],
            "token_type_ids": [0] * len(first) + [1] * len(second),
        }
        inputs = {name: np.array([given[name]], np.int64) for name in self._inputs}
        output: Floats = self._session.run(None, inputs)[0][0]
        return output
