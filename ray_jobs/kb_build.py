"""Chunks and embeds a knowledge base build on Ray Data, on GPUs where the cluster has some."""

import os
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import more_itertools

from debatewatch.kb.build import Batches, embed_here
from debatewatch.kb.embedders import DEFAULT_EMBEDDER, load_embedder
from debatewatch.kb.passages import EmbeddedPassage, embed_documents
from debatewatch.ray_jobs.cluster import can_start, connected

# Below these many documents, starting Ray costs more than it saves.
_WORTH_RAY = {"static": 1_000_000, "transformer": 20_000}
# Each wave is one data set, which bounds the text that the driver holds.
_WAVE_BATCHES = 100


class _Embed:
    """An actor, so that the model loads once. Each row is one pickled batch."""

    def __init__(self, embedder: str) -> None:
        self._embedder = load_embedder(embedder)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        return {"batch": pickle.dumps(embed_documents(pickle.loads(row["batch"]), self._embedder))}


def _embed_on_ray(batches: Batches, embedder: str) -> Iterator[Sequence[EmbeddedPassage]]:
    import ray

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    resources = ray.cluster_resources()
    gpus = 0 if embedder == DEFAULT_EMBEDDER else int(resources.get("GPU", 0))
    # One CPU stays free: a pool that takes them all starves the steps around it.
    actors = gpus or max(1, int(resources["CPU"]) - 1)
    for wave in more_itertools.chunked(batches, _WAVE_BATCHES):
        rows = [{"batch": pickle.dumps(batch)} for batch in wave]
        embedded = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            _Embed,
            fn_constructor_args=[embedder],
            compute=ray.data.ActorPoolStrategy(size=min(actors, len(rows))),
            num_gpus=1 if gpus else 0,
            num_cpus=0 if gpus else 1,
        )
        for row in embedded.iter_rows():
            yield pickle.loads(row["batch"])


def embed(
    batches: Batches, embedder: str, count: int, *, home: Path, use_ray: bool | None
) -> Iterator[Sequence[EmbeddedPassage]]:
    """With `use_ray` unset, Ray runs where there is a cluster already or the build is large."""
    if use_ray is None:
        limit = _WORTH_RAY["static" if embedder == DEFAULT_EMBEDDER else "transformer"]
        use_ray = bool(os.environ.get("RAY_ADDRESS")) or (count > limit and can_start())
    if not use_ray:
        yield from embed_here(batches, embedder, count)
        return
    with connected(home):
        yield from _embed_on_ray(batches, embedder)
