"""What one browser tab is looking at, with what the store says about it just now."""

import functools
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from debatewatch.core.records import FALLACY_TYPES, Evidence
from debatewatch.dashboard.services import store
from debatewatch.desk.claims import claims, fact_checks
from debatewatch.desk.decisions import Seen
from debatewatch.desk.flags import Flag, flags
from debatewatch.desk.lines import Line, lines_between
from debatewatch.desk.presence import Place, Presence
from debatewatch.desk.reviews import MAX_NAME_CHARACTERS

View = Literal["To review", "Claims", "Confirmed", "Dismissed"]
Editor = Annotated[str, Field(max_length=MAX_NAME_CHARACTERS)]
PRESENCE = Presence()


class Screen(BaseModel):
    """`view` is the list that the queue shows, and `seen` the open flag."""

    debate: str
    page: str = "Live"
    tab: str = Field(default="", max_length=40)
    editor: Editor = ""
    view: View = "To review"
    seen: Seen | None = None

    @functools.cached_property
    def lines(self) -> list[Line]:
        return lines_between(store(), self.debate)

    @functools.cached_property
    def checks(self) -> dict[int, Evidence]:
        return fact_checks(store(), self.debate)

    @functools.cached_property
    def flags(self) -> list[Flag]:
        return flags(store(), self.debate)

    @functools.cached_property
    def queues(self) -> dict[View, list[Flag]]:
        return {
            "To review": [flag for flag in self.flags if flag.waiting],
            "Claims": claims(self.lines, self.checks),
            "Confirmed": [flag for flag in self.flags if flag.state == "confirmed"],
            "Dismissed": [flag for flag in self.flags if flag.state in ("dismissed", "retracted")],
        }

    @functools.cached_property
    def types(self) -> list[str]:
        """Ours, and any that the user's own model has found here."""
        found = (each.type for each in self.lines)
        return list(dict.fromkeys([*FALLACY_TYPES, *found]))

    @functools.cached_property
    def others(self) -> list[Place]:
        return PRESENCE.others(self.tab, self.debate)

    def enter(self, seq: int) -> None:
        PRESENCE.enter(self.tab, Place(self.debate, seq, self.editor))
