"""What the launcher tells the dashboard's process, and what all of its pages share."""

import functools
import os
from pathlib import Path

from core.records import Record
from streams.store.database import Database

VARIABLE = "DEBATEWATCH_DESK"


class Desk(Record):
    home: Path
    data: Path | None
    explainer: Path | None
    embedder: str
    milvus: str | None
    milvus_token: str
    token: str


@functools.cache
def desk() -> Desk:
    return Desk.model_validate_json(os.environ[VARIABLE])


@functools.cache
def store() -> Database:
    return Database(desk().home)
