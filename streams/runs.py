"""Whether a command resumes the stored run of its debate, begins a new one, or is refused."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

from debatewatch.core.errors import DebatewatchError
from debatewatch.streams.agents import other_scoring
from debatewatch.streams.events import Debate
from debatewatch.streams.store import debates
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.inputs import InputLog

# What to do with a debate that is already stored under the id. `reanalyse` keeps only its input.
Intent = Literal["resume", "append", "reanalyse", "replace"]
_AFRESH = "Give another --id, or add --replace to start afresh."


def run_to_continue(
    database: Database, debate: Debate, intent: Intent, keys: Sequence[str] | None
) -> Debate | None:
    """The stored run whose input this command goes on with. It needs no model, so refuses early.

    `keys` are those of a finished transcript, which must begin with the stored input.
    """
    stored = None if intent == "replace" else debates.find_debate(database, debate.id)
    if stored is None:
        return None
    logged, health = InputLog(database, debate.id).keys(), debates.health(database, debate.id)
    if not logged and (health.elsewhere or health.analysed):
        raise DebatewatchError(f"Another host has taken in a debate as {debate.id!r}. {_AFRESH}")
    if not logged:
        return None
    if keys is not None and logged != list(keys[: len(logged)]):
        difference = "a different transcript"
    elif intent == "reanalyse":
        return stored
    elif stored.date != debate.date:
        difference = f"the date {stored.date}"
    elif stored.cast != debate.cast:
        raise _changed(debate, "other speaker options")
    else:
        return stored
    raise DebatewatchError(f"The debate {debate.id!r} is stored with {difference}. {_AFRESH}")


def _changed(debate: Debate, difference: str) -> DebatewatchError:
    return DebatewatchError(
        f"The debate {debate.id!r} was analysed with {difference}. Add --reanalyse to keep its "
        "words and analyse them all again, or --replace to start afresh."
    )


def open_run(database: Database, debate: Debate, stored: Debate | None, intent: Intent) -> Debate:
    """`debate` says what this process would analyse with, and `stored` is `run_to_continue`'s."""
    if stored is None or intent == "reanalyse":
        return debates.begin_run(database, debate, keep_input=stored is not None)
    if debate.model is not None and (difference := other_scoring(stored, debate)):
        raise _changed(debate, difference)
    if stored.kb and debate.kb and stored.kb != debate.kb:
        raise _changed(debate, f"the knowledge base {stored.kb}, not {debate.kb}")
    return debates.resume_run(database, dataclasses.replace(debate, run=stored.run))
