"""What the pages are handed by the process that serves them."""

import datetime
import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from debatewatch.core.records import Evidence, Explanation
from debatewatch.dashboard.replays import StartReplay
from debatewatch.kb.location import Location
from debatewatch.kb.starter import how_to_get_a_knowledge_base
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import find_debate


class Tools(Protocol):
    def search(self, query: str, *, before: str | datetime.date | None) -> list[Evidence]: ...

    def explain(self, text: str, *, type: str | None = None) -> Explanation: ...


@dataclass(frozen=True)
class Services:
    """`monitor` is called for each use, so that a rebuilt knowledge base is seen."""

    home: Path
    data: Path | None
    token: str
    knowledge: Location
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


def knowledge_advice(debate: str) -> str | None:
    """How to get a knowledge base for this debate, while there is only the starter."""
    if not services().knowledge.only_starter:
        return None
    stored = find_debate(store(), debate)
    return how_to_get_a_knowledge_base(stored.date if stored else None)
