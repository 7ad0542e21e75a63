"""What a worker needs besides its job."""

from collections.abc import Mapping
from dataclasses import dataclass

from debatewatch.kb.location import Location
from debatewatch.ray_jobs.sweep.storage import Storage


@dataclass(frozen=True)
class Workshop:
    """`locations` is by embedder. The `trusted` models may run code of their own."""

    shared: Storage
    locations: Mapping[str, Location]
    trusted: frozenset[str] = frozenset()
