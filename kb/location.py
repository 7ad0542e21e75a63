"""Where a knowledge base lives."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from debatewatch.kb.embedders import DEFAULT_EMBEDDER, index_name
from debatewatch.kb.snapshot import Shelf

if TYPE_CHECKING:
    from debatewatch.kb.milvus import MilvusIndex


@dataclass(frozen=True)
class Location:
    """One embedder's index: under `folder`, or on the Milvus `server` if one is given."""

    folder: Path
    embedder: str = DEFAULT_EMBEDDER
    server: str | None = None
    token: str = field(default="", repr=False)

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.folder / "snapshots" / index_name(self.embedder))

    @property
    def origins(self) -> Path:
        """The record of which file gave which documents."""
        server = f"-{hashlib.sha256(self.server.encode()).hexdigest()[:8]}" if self.server else ""
        return self.folder / "origins" / f"{index_name(self.embedder)}{server}"

    @property
    def local_indexes(self) -> list[str]:
        """The embedders that have a snapshot. A build that failed leaves only their folder."""
        return sorted({path.parent.name for path in self.folder.glob("snapshots/*/[0-9]*")})

    @property
    def only_starter(self) -> bool:
        """No knowledge base has been built here, so evidence comes from the starter."""
        return not self.server and not self.local_indexes

    def connect(self, *, building: bool = False) -> "MilvusIndex":
        # Local readers never need pymilvus, which is slow to import.
        from debatewatch.kb.milvus import MilvusIndex

        where = self.server or self.folder / "milvus.db"
        return MilvusIndex(where, index_name(self.embedder), self.token, building=building)
