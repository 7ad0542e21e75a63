"""An embedder adapted to spoken claims and their checks, and a store of what it has embedded."""

import contextlib
import functools
import hashlib
import logging
import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import more_itertools
import numpy as np

from debatewatch.core.folders import cache_folder, fingerprint
from debatewatch.core.models.graph import CORES, CompiledGraph
from debatewatch.core.models.heads import Floats
from debatewatch.core.progress import progress_bar
from debatewatch.kb.embedders import WEIGHTS

log = logging.getLogger(__name__)

ENCODER_FOLDER = "claims"
_BATCH = 500
_LOCK_SECONDS = 60

_graph = functools.cache(lambda: CompiledGraph(WEIGHTS / ENCODER_FOLDER, threads=1))


def encode(text: str) -> Floats:
    mean = _graph()(text).mean(axis=0)
    vector: Floats = mean / np.linalg.norm(mean)
    return vector


def stored_vectors(texts: Sequence[str]) -> Floats:
    """Embeds only what this machine has not embedded before, so a stopped run resumes."""
    path = cache_folder() / f"claim-vectors-{fingerprint(WEIGHTS / ENCODER_FOLDER)}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    digests = [hashlib.sha256(text.encode()).digest()[:16] for text in texts]
    wanted = dict(zip(digests, texts, strict=True))
    with contextlib.closing(sqlite3.connect(path, _LOCK_SECONDS)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")
        stored = store.execute("SELECT digest, vector FROM vectors")
        known = {digest: vector for digest, vector in stored if digest in wanted}
        missing = [digest for digest in wanted if digest not in known]
        if len(missing) > _BATCH:
            log.info("Embedding %s fact checks (once on each machine)", f"{len(missing):,}")
        if missing:
            _graph()
            with ThreadPoolExecutor(CORES) as pool:
                for batch in more_itertools.chunked(progress_bar(missing, "Embedding"), _BATCH):
                    vectors = pool.map(encode, map(wanted.get, batch))
                    made = dict(zip(batch, map(np.ndarray.tobytes, vectors), strict=True))
                    with store:
                        store.executemany("REPLACE INTO vectors VALUES (?, ?)", made.items())
                    known |= made
    joined = b"".join(known[digest] for digest in digests)
    return np.frombuffer(joined, np.float32).reshape(len(texts), -1)
