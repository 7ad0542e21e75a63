"""Every failure has an owner: it is tried again with a warning, or it ends the command."""

import asyncio
import contextlib
import logging
import threading
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

import tenacity

from debatewatch.streams.store.database import StoreError

log = logging.getLogger(__name__)

T = TypeVar("T")
STORE_PATIENCE_SECONDS = 20.0
RETRY_SECONDS = 0.5
_RETRIES_PER_WARNING = 30


def warn_of_retry(state: tenacity.RetryCallState) -> None:
    if state.outcome and state.attempt_number % _RETRIES_PER_WARNING == 1:
        log.warning("%s Trying again.", state.outcome.exception())


# For a write to the store, whose disk may have room again in a moment.
patiently = tenacity.retry(
    retry=tenacity.retry_if_exception_type(StoreError),
    wait=lambda _: RETRY_SECONDS,
    stop=lambda state: (state.seconds_since_start or 0) >= STORE_PATIENCE_SECONDS,
    before_sleep=warn_of_retry,
    reraise=True,
)


class Supervisor:
    """Raises the first failure of any task or thread in the work that it guards."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._failed = asyncio.Event()
        self._failures: list[BaseException] = []

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        """For code whose errors nobody would await. It may run in any thread."""
        try:
            yield
        except Exception as error:
            self._failures.append(error)
            # A thread can outlive the loop, and then nothing is left to stop.
            with contextlib.suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._failed.set)

    def thread(self, name: str, work: Callable[[], object]) -> threading.Thread:
        """A daemon thread, because a read of standard input cannot be interrupted."""
        thread = threading.Thread(target=self.reporting()(work), name=name, daemon=True)
        thread.start()
        return thread

    async def guard(self, work: Awaitable[T], *beside: Awaitable[object]) -> T:
        """Awaits `work`. What runs `beside` it is cancelled at its end, and fails it by failing."""

        async def watch() -> None:
            await self._failed.wait()
            raise self._failures[0]

        main = asyncio.ensure_future(work)
        tasks = {main, *map(asyncio.ensure_future, (watch(), *beside))}
        try:
            while not main.done():
                done, tasks = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                await asyncio.gather(*done)
            return main.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
