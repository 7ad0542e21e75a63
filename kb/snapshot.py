"""An immutable copy of an index that any number of local readers map.

Milvus Lite admits one process, so builds write to it and readers search this. Passages are sorted
by date, which makes the date filter a prefix of every array.
"""

import datetime
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse
from numpy.typing import NDArray

from debatewatch.core.folders import publishing
from debatewatch.core.formats import Manifest
from debatewatch.core.models.heads import Floats
from debatewatch.kb import bm25
from debatewatch.kb.document_kinds import Kind, added_since_format_1
from debatewatch.kb.documents import Passage, first_hidden_day, titled
from debatewatch.kb.passages import EmbeddedPassage
from debatewatch.kb.shortlist import Shortlist

Hit = tuple[Passage, float]
_KEPT_SNAPSHOTS = 3
_ARROW_TYPES: dict[object, pa.DataType] = {
    str: pa.large_string(),
    Kind: pa.large_string(),
    int: pa.int32(),
    bool: pa.bool_(),
}
SCHEMA = pa.schema(
    {name: _ARROW_TYPES[field.annotation] for name, field in Passage.model_fields.items()}
)
_POSTINGS = ("data", "indices", "indptr")
_COPY_ROWS = 20_000


class SnapshotManifest(Manifest):
    format: Literal[1, 2] = 2
    version: str


def _from_format_1(table: pa.Table) -> pa.Table:
    sources = pc.binary_join_element_wise(
        table["collection"], table["source"], pa.scalar("\0", pa.large_string())
    )
    distinct = pc.unique(sources)
    rows = [added_since_format_1(*each.split("\0", 1)) for each in distinct.to_pylist()]
    added = pa.Table.from_pylist(rows).take(pc.index_in(sources, distinct))
    names = table.column_names + added.column_names
    return pa.table(table.columns + added.columns, names).select(SCHEMA.names).cast(SCHEMA)


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.version = SnapshotManifest.load(folder).version
        self.table = pa.ipc.open_file(pa.memory_map(str(folder / "passages.arrow"))).read_all()
        if "kind" not in self.table.column_names:
            self.table = _from_format_1(self.table)

        def mapped(name: str) -> NDArray[Any]:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        self.vectors, self._lengths = mapped("vectors"), mapped("lengths")
        self.postings = scipy.sparse.csc_array(
            tuple(map(mapped, _POSTINGS)), shape=(len(self.table), bm25.TERMS)
        )
        # Arrow's own conversion would import pandas, which takes seconds.
        self._days = np.from_dlpack(self.table["day"].chunk(0))
        self._shortlist: Shortlist | None = None

    def keys(self) -> dict[str, str]:
        """The collection of each passage, by its key."""
        columns = self.table.select(["key", "collection"]).to_pydict().values()
        return dict(zip(*columns, strict=True))

    def _visible(self, before: datetime.date | None) -> int:
        return int(np.searchsorted(self._days, first_hidden_day(before)))

    def _best(self, rows: NDArray[np.intp], scores: Floats, limit: int) -> list[Hit]:
        """`scores` are those of `rows`. Of equal scores, the newest passage comes first."""
        if len(rows) > limit:
            kept = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
            rows, scores = rows[kept], scores[kept]
        order = np.lexsort((-rows, -scores))[:limit]
        buffers = [None, pa.py_buffer(rows[order].astype(np.int64))]
        records = self.table.take(pa.Array.from_buffers(pa.int64(), len(order), buffers))
        return [
            (Passage(**record), float(score))
            for record, score in zip(records.to_pylist(), scores[order], strict=True)
        ]

    def warm_up(self) -> None:
        """Worth its second only to a reader that will search many times."""
        self._shortlist = Shortlist(self.vectors)

    def nearest(self, vector: Floats, before: datetime.date | None, limit: int) -> list[Hit]:
        visible = self._visible(before)
        if self._shortlist:
            rows = self._shortlist.rows(vector, visible, limit)
            vectors = self.vectors[rows]
        else:
            rows, vectors = np.arange(visible), self.vectors[:visible]
        # einsum stays on one thread: BLAS's idle threads would spin against the models'.
        return self._best(rows, np.einsum("ij,j->i", vectors, vector), limit)

    def matching(self, query: str, before: datetime.date | None, limit: int) -> list[Hit]:
        scores = bm25.scores(query, self.postings, self._lengths[: self._visible(before)])
        rows = np.flatnonzero(scores > 0)
        return self._best(rows, scores[rows], limit)

    def summary(self) -> list[dict[str, Any]]:
        return summarise(self.table)


def summarise(table: pa.Table) -> list[dict[str, Any]]:
    """The size and the span of dates of each collection."""
    dates = pc.if_else(pc.equal(table["date"], ""), None, table["date"])
    groups = table.select(["collection", "id"]).append_column("date", dates).group_by("collection")
    counted = groups.aggregate(
        [("id", "count_distinct"), ("id", "count"), ("date", "min"), ("date", "max")]
    )
    names = {
        "id_count_distinct": "documents",
        "id_count": "passages",
        "date_min": "first",
        "date_max": "last",
    }
    rows: list[dict[str, Any]] = counted.rename_columns(names).sort_by("collection").to_pylist()
    return rows


class Shelf:
    """The published snapshots of one index. The newest is current; a few older ones stay."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _published(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*-*"))

    def open(self, version: str | None = None) -> Snapshot | None:
        """That version if it is still here, or else the current one."""
        published = self._published()
        wanted = [folder for folder in published if folder.name.partition("-")[2] == version]
        return Snapshot((wanted or published)[-1]) if published else None

    def publish(
        self,
        version: str,
        previous: Snapshot | None,
        removed: Sequence[str],
        added: Iterable[Sequence[EmbeddedPassage]],
    ) -> None:
        """Writes the previous snapshot less the `removed` keys, with the `added` passages."""
        tables, vectors, counts = [], [], []
        if previous is not None:
            tables, vectors, counts = (
                [previous.table],
                [previous.vectors],
                [previous.postings.tocsr()],
            )
        for rows in added:
            tables.append(pa.Table.from_pylist(rows, SCHEMA))
            vectors.append(np.array([row["vector"] for row in rows], np.float32))
            counts.append(bm25.count_terms(titled(row["title"], row["text"]) for row in rows))
        table = pa.concat_tables(tables)
        order = pc.sort_indices(table, [("day", "ascending"), ("key", "ascending")]).to_numpy()
        gone = pc.is_in(table["key"], pa.array(removed, pa.large_string())).to_numpy()
        order = order[~gone[order]].astype(np.int64)

        published = self._published()
        number = int(published[-1].name.partition("-")[0]) + 1 if published else 1
        for abandoned in self._folder.glob(".partial-*"):
            shutil.rmtree(abandoned)
        with publishing(self._folder / f"{number:08}-{version}") as draft:
            with pa.ipc.new_file(str(draft / "passages.arrow"), SCHEMA) as writer:
                writer.write_table(table.take(order).combine_chunks())
            _write_rows(draft / "vectors.npy", vectors, order)
            postings = scipy.sparse.vstack(counts, format="csr")[order].tocsc()
            np.save(draft / "lengths.npy", postings.sum(axis=1).astype(np.float32))
            for name in _POSTINGS:
                np.save(draft / f"{name}.npy", getattr(postings, name))
            SnapshotManifest(version=version).save(draft)
        for stale in self._published()[:-_KEPT_SNAPSHOTS]:
            # Readers keep what they have mapped. Where that fails, a later build retries.
            shutil.rmtree(stale, ignore_errors=True)


def _write_rows(path: Path, blocks: Sequence[Floats], order: NDArray[np.int64]) -> None:
    """Saves the blocks' rows in `order`, without joining them in memory."""
    places = np.full(sum(map(len, blocks)), -1)
    places[order] = np.arange(len(order))
    output = np.lib.format.open_memmap(path, "w+", np.float32, (len(order), blocks[0].shape[1]))
    offset = 0
    for block in blocks:
        for start in range(0, len(block), _COPY_ROWS):
            rows = block[start : start + _COPY_ROWS]
            targets = places[offset : offset + len(rows)]
            output[targets[targets >= 0]] = rows[targets >= 0]
            offset += len(rows)
    output.flush()
