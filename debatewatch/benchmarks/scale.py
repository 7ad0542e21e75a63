"""Builds and searches a large index of synthetic passages, to size a real one."""

import datetime
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from debatewatch.kb.build import Batches, build
from debatewatch.kb.documents import Document
from debatewatch.kb.location import Location
from debatewatch.kb.passages import EmbeddedPassage

_DIMENSIONS, _WORDS, _VOCABULARY, _QUERIES = 256, 80, 100_000, 20


def _text(rng: np.random.Generator, words: int) -> str:
    return " ".join(f"w{number}" for number in (rng.zipf(1.1, words) % _VOCABULARY).tolist())


def measure_scale(passages: int, scratch: Path) -> dict[str, float]:
    rng = np.random.default_rng(0)

    def random_vectors(batches: Batches, *_: object) -> Iterator[list[EmbeddedPassage]]:
        for batch in batches:
            vectors = rng.standard_normal((len(batch), _DIMENSIONS), np.float32)
            yield [
                document.passages([document.text])[0].model_dump() | {"vector": vector}
                for document, vector in zip(batch, vectors, strict=True)
            ]

    documents = (
        Document(
            collection="synthetic", id=str(n), text=_text(rng, _WORDS), date=str(1900 + n % 125)
        )
        for n in range(passages)
    )
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        started = time.perf_counter()
        build(location := Location(Path(folder)), documents, embedding=random_vectors)
        built = time.perf_counter() - started
        disk = sum(file.stat().st_size for file in Path(folder).rglob("*"))
        snapshot, today, spent = location.shelf.open(), datetime.date.today(), []
        assert snapshot is not None
        for _ in range(_QUERIES):
            started = time.perf_counter()
            snapshot.nearest(rng.standard_normal(_DIMENSIONS, np.float32), today, 60)
            snapshot.matching(_text(rng, 12), today, 60)
            spent.append(time.perf_counter() - started)
    return {
        "passages": passages,
        "build_seconds": round(built),
        "disk_gb": round(disk / 1e9, 1),
        "search_ms": round(1000 * statistics.median(spent)),
    }
