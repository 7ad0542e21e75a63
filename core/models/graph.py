"""Runs a compiled transformer on the CPU."""

import functools
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from debatewatch.core.models.compiler import GRAPH_FILE, GraphManifest, compiled
from debatewatch.core.models.heads import Floats
from debatewatch.core.models.hub import HubModel

log = logging.getLogger(__name__)

_USABLE_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
# Ray, and people who run several workers on a host, give a process its share by this variable.
_SHARE = os.environ.get("OMP_NUM_THREADS", "")
CORES = max(1, min(4, _USABLE_CORES or 1, int(_SHARE) if _SHARE.isdecimal() else 4))


def open_session(graph: Path, threads: int) -> Any:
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


# Kept for the next debate. A compiled graph's path names its content, so none can go stale.
_session = functools.lru_cache(4)(open_session)


class CompiledGraph:
    """Runs one input at a time, so that no output depends on a batch."""

    def __init__(self, folder: Path, *, int8: bool = True, threads: int = CORES) -> None:
        manifest = GraphManifest.load(folder)
        cached = compiled(folder, manifest, int8=int8)
        try:
            self._open(cached, threads)
        except Exception:  # Neither library has an error of its own for a damaged file.
            log.warning("The compiled model in %s is damaged, and will be made again.", cached)
            self._open(compiled(folder, manifest, int8=int8, again=True), threads)
        self.max_tokens = manifest.max_tokens
        self.tokenizer.enable_truncation(self.max_tokens)

    def _open(self, cached: Path, threads: int) -> None:
        self.tokenizer = HubModel(name=str(cached)).tokenizer()
        self._session = _session(cached / GRAPH_FILE, threads)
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
