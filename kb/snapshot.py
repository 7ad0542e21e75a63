"""An immutable copy of an index that any number of local readers map.

Milvus Lite admits one process, so builds write to it and readers search this. Passages are sorted
by date, which makes the date filter a prefix of every array.
"""

import datetime
import functools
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
from debatewatch.core.records import Kind
from debatewatch.kb import bm25
from debatewatch.kb.document_kinds import added_since_format_1
from debatewatch.kb.documents import Passage, first_hidden_day, titled
from debatewatch.kb.passages import EmbeddedPassage
from debatewatch.kb.shortlist import Shortlist

Hit = tuple[Passage, float]
# The kinds of passage to search. None given means all.
Kinds = tuple[Kind, ...]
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


def _rows_of(table: pa.Table, rows: NDArray[np.intp]) -> pa.Table:
    # Arrow's own conversion would import pandas, which takes seconds.
    buffers = [None, pa.py_buffer(rows.astype(np.int64))]
    return table.take(pa.Array.from_buffers(pa.int64(), len(rows), buffers))


def passages_at(table: pa.Table, rows: NDArray[np.intp]) -> list[Passage]:
    return [Passage(**record) for record in _rows_of(table, rows).to_pylist()]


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
        self._days = np.from_dlpack(self.table["day"].chunk(0))
        self._shortlist: Shortlist | None = None
        self._of_kinds = functools.cache(self._marked)

    def keys(self) -> dict[str, str]:
        """The collection of each passage, by its key."""
        columns = self.table.select(["key", "collection"]).to_pydict().values()
        return dict(zip(*columns, strict=True))

    def _marked(self, kinds: Kinds) -> NDArray[np.bool_]:
        matched = pc.match_substring_regex(self.table["kind"], "|".join(kinds))
        marks = np.zeros(len(self.table), bool)
        marks[np.from_dlpack(pc.indices_nonzero(matched)).astype(np.intp)] = True
        return marks

    def fact_checks(self) -> pa.Table:
        return _rows_of(self.table, np.flatnonzero(self._of_kinds(("fact_check",))))

    def _span(self, before: datetime.date | None, since: datetime.date | None) -> slice:
        days = np.array([since.toordinal() if since else 0, first_hidden_day(before)], np.int32)
        return slice(*np.searchsorted(self._days, days).tolist())

    def _best(self, rows: NDArray[np.intp], scores: Floats, limit: int) -> list[Hit]:
        """`scores` are those of `rows`. Of equal scores, the newest passage comes first."""
        if len(rows) > limit:
            kept = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
            rows, scores = rows[kept], scores[kept]
        order = np.lexsort((-rows, -scores))[:limit]
        return list(zip(passages_at(self.table, rows[order]), scores[order].tolist(), strict=True))

    def warm_up(self) -> None:
        """Worth its second only to a reader that will search many times."""
        self._shortlist = Shortlist(self.vectors)

    def nearest(
        self,
        vector: Floats,
        before: datetime.date | None,
        limit: int,
        since: datetime.date | None = None,
        kinds: Kinds = (),
    ) -> list[Hit]:
        span = self._span(before, since)
        rows = np.flatnonzero(self._of_kinds(kinds)[span]) + int(span.start)
        # einsum stays on one thread: BLAS's idle threads would spin against the models'.
        if self._shortlist:
            rows = self._shortlist.rows(vector, rows, limit)
            return self._best(rows, np.einsum("ij,j->i", self.vectors[rows], vector), limit)
        scores = np.einsum("ij,j->i", self.vectors[span], vector)
        return self._best(rows, scores[rows - span.start], limit)

    def matching(
        self,
        query: str,
        before: datetime.date | None,
        limit: int,
        since: datetime.date | None = None,
        kinds: Kinds = (),
    ) -> list[Hit]:
        span = self._span(before, since)
        scores = bm25.scores(query, self.postings, self._lengths[: span.stop], span.start)
        rows = np.flatnonzero((scores[span] > 0) & self._of_kinds(kinds)[span]) + int(span.start)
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
    """Saves the blocks' rows in `order`, without joining them in memory.

    The file is not mapped, since a full disk would then kill the process rather than raise.
    """
    starts, width = np.cumsum([0, *map(len, blocks)]), blocks[0].shape[1]
    header = {"descr": "<f4", "fortran_order": False, "shape": (len(order), width)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for first in range(0, len(order), _COPY_ROWS):
            rows = order[first : first + _COPY_ROWS]
            owners = np.searchsorted(starts, rows, "right") - 1
            piece = np.empty((len(rows), width), "<f4")
            for owner in np.unique(owners):
                piece[owners == owner] = blocks[owner][rows[owners == owner] - starts[owner]]
            file.write(piece.data)
