"""What the debates talk about, which decides what is collected."""

import datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from debatewatch.core.errors import DebatewatchError, describe
from debatewatch.core.records import Record

SHIPPED_SEEDS = Path(__file__).with_name("seeds.json")
EntityKind = Literal["person", "organisation", "event", "place"]


class Entity(Record):
    name: str
    kind: EntityKind
    # The first debate of each year that mentions it.
    debates: tuple[datetime.date, ...]


class Topic(Record):
    name: str
    debate: datetime.date


class Seeds(Record):
    """Entities are listed most mentioned first."""

    format: Literal[1] = 1
    entities: tuple[Entity, ...] = ()
    topics: tuple[Topic, ...] = ()


def load_seeds(path: Path) -> Seeds:
    try:
        return Seeds.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise DebatewatchError(
            f"{path} is not a seeds file ({describe(error)[:300]}). Make one with `kb mine`."
        ) from None
