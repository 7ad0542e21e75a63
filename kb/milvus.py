"""The store of record for passages and their vectors: Milvus Lite, or a Milvus server."""

import contextlib
import datetime
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import grpc
import more_itertools
import pyarrow as pa
from pymilvus import DataType, Function, FunctionType, MilvusClient, MilvusException

from debatewatch.core.evidence import EvidenceUnavailableError
from debatewatch.core.models.heads import Floats
from debatewatch.kb.document_kinds import added_since_format_1
from debatewatch.kb.documents import Passage, first_hidden_day, titled
from debatewatch.kb.passages import EmbeddedPassage
from debatewatch.kb.snapshot import SCHEMA, Hit, Kinds, summarise

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
UNFINISHED = "unfinished"
_FIELDS = list(Passage.model_fields)
_FORMAT_1_FIELDS = [name for name in _FIELDS if name not in added_since_format_1("", "")]
_BATCH = 2000
# A server gets this long to answer: a sentence is waiting for a search, and nobody for a build.
_SEARCH_SECONDS, _SCAN_SECONDS, _BUILD_SECONDS = 3.0, 30.0, 300.0
_ENGLISH = {
    "tokenizer": "standard",
    "filter": ["lowercase", {"type": "stemmer", "language": "english"}],
}

# pymilvus logs a traceback for each error that it also raises.
logging.getLogger("pymilvus").setLevel(logging.CRITICAL)
# Lite logs another for an optional call that it does not implement.
logging.getLogger("grpc._server").setLevel(logging.CRITICAL)
# And one for each failed write, which is reported too.
logging.getLogger("milvus_lite").setLevel(logging.CRITICAL)


@contextlib.contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except MilvusException as error:
        raise EvidenceUnavailableError(
            f"Milvus failed or cannot be reached: {error.message}"
        ) from None
    except grpc.RpcError as error:
        # pymilvus passes on what it does not retry, such as a time-out or a refused token.
        late = error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        cause = "did not answer in time" if late else f"refused a call: {error.details()}"
        raise EvidenceUnavailableError(f"Milvus {cause}.") from None


class MilvusIndex:
    """One embedder's collection. `where` is a Milvus Lite folder or a server's address."""

    def __init__(
        self, where: Path | str, index: str, token: str = "", *, building: bool = False
    ) -> None:
        self._lite = where if isinstance(where, Path) else None
        self._seconds = None if self._lite else _BUILD_SECONDS if building else _SEARCH_SECONDS
        # Only a build must see its own last write. Waiting for that would slow every search.
        self._consistency = "Strong" if building else "Bounded"
        self._current = f"debatewatch_v{FORMAT_VERSION}_{index}"
        with _reaching():
            self._client = MilvusClient(
                str(where), token=token, timeout=None if self._lite else _SEARCH_SECONDS
            )
            # A collection in format 1 is read as it is, until a build has copied all of it.
            self._outdated = self._has(old := f"debatewatch_v1_{index}")
            self._name = old if self._outdated else self._current
            self.exists = self._outdated or self._has(self._name)
            if self.exists:
                self._client.load_collection(self._name, timeout=self._seconds)

    def _has(self, name: str) -> bool:
        return bool(self._client.has_collection(name, timeout=self._seconds))

    def close(self) -> None:
        self._client.close()
        if self._lite:
            from milvus_lite.server_manager import server_manager_instance

            server_manager_instance.release_server(str(self._lite))

    def create(self, dimensions: int) -> None:
        schema = self._client.create_schema()
        schema.add_field("key", DataType.VARCHAR, is_primary=True, max_length=64)
        schema.add_field("day", DataType.INT32)
        schema.add_field("hindsight", DataType.BOOL)
        for name in (name for name in _FIELDS if name not in ("key", "day", "hindsight")):
            schema.add_field(name, DataType.VARCHAR, max_length=65535)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=dimensions)
        indexes = self._client.prepare_index_params()
        # Lite's approximate indexes lose most hits under a selective date filter.
        indexes.add_index("vector", "FLAT" if self._lite else "AUTOINDEX", metric_type="IP")
        if not self._lite:
            schema.add_field(
                "words",
                DataType.VARCHAR,
                max_length=65535,
                enable_analyzer=True,
                analyzer_params=_ENGLISH,
            )
            schema.add_field("terms", DataType.SPARSE_FLOAT_VECTOR)
            schema.add_function(Function("bm25", FunctionType.BM25, ["words"], ["terms"]))
            indexes.add_index("terms", "SPARSE_INVERTED_INDEX", metric_type="BM25")
        with _reaching():
            self._client.create_collection(
                self._current, schema=schema, index_params=indexes, timeout=self._seconds
            )
        self.exists = True

    def upgrade(self) -> None:
        """Copies a collection in format 1, since Milvus Lite cannot add fields to one."""
        if not self._outdated:
            return
        log.info("Bringing the knowledge base up to this version's format (once only)")
        with _reaching():
            rows = map(self._whole, self._scan([*_FORMAT_1_FIELDS, "vector"]))
            for batch in more_itertools.chunked(rows, _BATCH):
                if not self._has(self._current):
                    self.create(len(batch[0]["vector"]))
                self.upsert(batch)
            self._client.drop_collection(self._name, timeout=self._seconds)
            self._name, self._outdated = self._current, False
            self.exists = self._has(self._name)
            if self.exists:
                self._client.load_collection(self._name, timeout=self._seconds)

    def _whole(self, row: dict[str, Any]) -> dict[str, Any]:
        added = added_since_format_1(row["collection"], row["source"]) if self._outdated else {}
        return {**row, **added}

    def _scan(self, fields: list[str], where: str = "") -> Iterator[dict[str, Any]]:
        if not self.exists:
            return
        with _reaching():
            # The iterator's first call ignores its time-out, so see first that the server answers.
            self._has(self._name)
            pages = self._client.query_iterator(
                self._name,
                16_000,
                filter=where,
                output_fields=fields,
                timeout=self._seconds and max(self._seconds, _SCAN_SECONDS),
                consistency_level=self._consistency,
            )
            while page := pages.next():
                yield from page
            pages.close()

    def keys(self) -> dict[str, str]:
        """The collection of each stored passage, by its key."""
        return {row["key"]: row["collection"] for row in self._scan(["key", "collection"])}

    def upsert(self, rows: Sequence[EmbeddedPassage]) -> None:
        if not self._lite:
            rows = [row | {"words": titled(row["title"], row["text"])} for row in rows]
        with _reaching():
            for start in range(0, len(rows), _BATCH):
                self._client.upsert(
                    self._current, list(rows[start : start + _BATCH]), timeout=self._seconds
                )

    def delete(self, keys: Sequence[str]) -> None:
        with _reaching():
            for start in range(0, len(keys), _BATCH):
                self._client.delete(
                    self._name, ids=list(keys[start : start + _BATCH]), timeout=self._seconds
                )

    def fetch(self, keys: Sequence[str]) -> Iterator[list[EmbeddedPassage]]:
        with _reaching():
            for start in range(0, len(keys), _BATCH):
                batch = list(keys[start : start + _BATCH])
                yield list(
                    self._client.get(
                        self._name,
                        batch,
                        [*_FIELDS, "vector"],
                        timeout=self._seconds,
                        consistency_level=self._consistency,
                    )
                )

    @property
    def version(self) -> str:
        with _reaching():
            described = self._client.describe_collection(self._name, timeout=self._seconds)
        return str(described.get("properties", {}).get("debatewatch.version", UNFINISHED))

    def stamp(self, version: str = UNFINISHED) -> None:
        """Records which version the collection holds, or that a build is changing it."""
        with _reaching():
            self._client.alter_collection_properties(
                self._name, {"debatewatch.version": version}, timeout=self._seconds
            )

    def _search(
        self,
        field: str,
        query: object,
        before: datetime.date | None,
        limit: int,
        since: datetime.date | None,
        kinds: Kinds,
    ) -> list[Hit]:
        where = f"day >= {since.toordinal() if since else 0} and day < {first_hidden_day(before)}"
        if kinds and not self._outdated:
            where += f" and kind in {list(kinds)}"
        with _reaching():
            (hits,) = self._client.search(
                self._name,
                [query],
                anns_field=field,
                filter=where,
                limit=limit,
                output_fields=_FORMAT_1_FIELDS if self._outdated else _FIELDS,
                timeout=self._seconds,
                consistency_level=self._consistency,
            )
        found = ((Passage(**self._whole(hit["entity"])), float(hit["distance"])) for hit in hits)
        return [hit for hit in found if not kinds or hit[0].kind in kinds]

    def nearest(
        self,
        vector: Floats,
        before: datetime.date | None,
        limit: int,
        since: datetime.date | None = None,
        kinds: Kinds = (),
    ) -> list[Hit]:
        return self._search("vector", vector, before, limit, since, kinds)

    def matching(
        self,
        query: str,
        before: datetime.date | None,
        limit: int,
        since: datetime.date | None = None,
        kinds: Kinds = (),
    ) -> list[Hit]:
        return self._search("terms", query, before, limit, since, kinds)

    def fact_checks(self) -> pa.Table:
        rows = () if self._outdated else self._scan(_FIELDS, 'kind == "fact_check"')
        return pa.Table.from_pylist([dict(row) for row in rows], SCHEMA)

    def warm_up(self) -> None:
        """The server keeps its collection loaded."""

    def summary(self) -> list[dict[str, Any]]:
        rows = [dict(row) for row in self._scan(["id", "collection", "date"])]
        return summarise(pa.Table.from_pylist(rows)) if rows else []
