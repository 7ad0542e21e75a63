"""Runs Faust agents on in-process channels, with no broker and no sockets."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from typing import Any

import faust

from debatewatch.core.analysis import Analysis
from debatewatch.streams.agents import STAGES, Emit, analysis_agents, sender
from debatewatch.streams.events import DeadLetter, Job
from debatewatch.streams.feed import MAX_BACKLOG
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import save

# A short queue keeps the stages on nearby sentences, and a full one holds back the stage before.
_QUEUE = 4


def local_app(name: str) -> faust.App:
    return faust.App(
        name,
        store="memory://",
        web_enabled=False,
        stream_buffer_maxsize=_QUEUE,
        loop=asyncio.get_running_loop(),
    )


@contextlib.asynccontextmanager
async def running(app: faust.App, agents: Sequence[Any]) -> AsyncIterator[None]:
    """Starts the agents alone: starting the app would look for a broker."""
    app.finalize()
    app.flow_control.resume()
    for agent in agents:
        await agent.start()
    try:
        yield
    finally:
        await asyncio.gather(*(agent.stop() for agent in agents))


@contextlib.asynccontextmanager
async def embedded_backend(database: Database, analysis: Analysis) -> AsyncIterator[Emit]:
    """Yields the function that submits a sentence. Outcomes go straight to the store."""

    async def store(outcome: Job | DeadLetter) -> None:
        await asyncio.to_thread(save, database, outcome)

    app = local_app("debatewatch-analysis")
    # The whole backlog waits as sentences, so that the lag counts all of it.
    sizes = dict.fromkeys(STAGES, _QUEUE) | {STAGES[0]: MAX_BACKLOG}
    stages = {name: app.channel(maxsize=size) for name, size in sizes.items()}
    with analysis_agents(app, analysis, stages, store) as agents:
        async with running(app, agents):
            yield sender(stages[STAGES[0]])
