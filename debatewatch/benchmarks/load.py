"""Streams several debates through one worker's agents at once, and watches it keep up."""

import asyncio
import resource
import sys
import time
from collections.abc import Callable, Mapping

import numpy as np

from debatewatch.core.analysis import Analysis
from debatewatch.streams.embedded import embedded_backend
from debatewatch.streams.feed import Source
from debatewatch.streams.ingest import Ingest
from debatewatch.streams.store.database import Database
from debatewatch.streams.store.debates import Debate, begin_run, health

_REPORT_SECONDS = 30


def megabytes(maxrss: int) -> int:
    return round(maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def peak_memory_mb() -> int:
    return megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def _progress(database: Database, debates: list[Debate]) -> dict[str, float]:
    latencies = [1000 * row[0] for row in database.query("SELECT latency FROM results")]
    median, slow = np.quantile(latencies or [0], [0.5, 0.95])
    return {
        "sentences": len(latencies),
        "waiting": sum(health(database, each.id).lag for each in debates),
        "median_ms": round(median),
        "p95_ms": round(slow),
        "peak_memory_mb": peak_memory_mb(),
    }


async def run_load(
    database: Database,
    analysis: Analysis,
    feeds: list[tuple[Debate, Source]],
    seconds: float,
    report: Callable[[Mapping[str, float]], None],
) -> None:
    """Reports until the debates end or the time is up. Delays run from input to stored result."""
    started = time.monotonic()
    async with embedded_backend(database, analysis) as backend:
        running = {
            asyncio.create_task(Ingest(database, begin_run(database, debate), backend).run(source))
            for debate, source in feeds
        }
        while running and (left := started + seconds - time.monotonic()) > 0:
            ended, running = await asyncio.wait(running, timeout=min(left, _REPORT_SECONDS))
            await asyncio.gather(*ended)
            progress = _progress(database, [debate for debate, _ in feeds])
            report({"seconds": round(time.monotonic() - started)} | progress)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
