"""Runs Faust agents on in-process channels, with no broker and no sockets."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from typing import Any

import faust

from debatewatch.core.analysis import Analysis
from debatewatch.streams.agents import STAGES, Backend, Emit, analysis_agents
from debatewatch.streams.events import Event
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.results import save
from debatewatch.streams.supervision import Supervisor, patiently

# Claims come in runs, and scoring goes on through one. A full queue holds back the stage before.
_QUEUE = 32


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
async def embedded_backend(database: Database, analysis: Analysis) -> AsyncIterator[Backend]:
    """Events pass by reference, and outcomes go straight to the store."""
    app, supervisor = local_app("debatewatch-analysis"), Supervisor()
    stages = {name: app.channel(maxsize=_QUEUE) for name in STAGES}
    save_patiently = patiently(save)

    async def store(outcome: Event) -> None:
        await asyncio.to_thread(save_patiently, database, outcome)

    def into(stage: str) -> Emit:
        async def send(event: Any) -> None:
            await stages[stage].send(value=event)

        return send

    submit, search = map(into, STAGES)
    with analysis_agents(
        app, lambda _: analysis, stages, supervisor, search=search, finish=store
    ) as agents:
        async with running(app, agents):
            yield Backend(supervisor, submit)
