"""What the pages are handed by the process that serves them."""

import datetime
import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from debatewatch.core.records import Evidence, Explanation
from debatewatch.dashboard.replays import StartReplay
from debatewatch.streams.store.database import Database


class Tools(Protocol):
    def search(self, query: str, *, before: str | datetime.date | None) -> list[Evidence]: ...

    def explain(self, text: str, *, type: str | None = None) -> Explanation: ...


@dataclass(frozen=True)
class Services:
    """`monitor` is called for each use, so that a rebuilt knowledge base is seen."""

    home: Path
    data: Path | None
    token: str
    monitor: Callable[[], Tools]
    start_replay: StartReplay


# Streamlit runs the pages as a script, which takes no arguments.
_PROVIDED: list[Services] = []


def provide(given: Services) -> None:
    _PROVIDED.append(given)


def services() -> Services:
    return _PROVIDED[-1]


@functools.cache
def store() -> Database:
    return Database(services().home)
