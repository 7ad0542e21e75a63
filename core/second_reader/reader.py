"""Asks for second readings within a debate's limits. No failure here costs a result."""

import collections
import datetime
import logging
import re
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

from anyio.from_thread import start_blocking_portal

from debatewatch.core.errors import DebatewatchError
from debatewatch.core.explanations.endpoint import Endpoint, EndpointError
from debatewatch.core.records import Result, SecondReading
from debatewatch.core.second_reader.answer import SCHEMA, NonsenseError, checked_reading
from debatewatch.core.second_reader.case import REACH, Case

log = logging.getLogger(__name__)

AT_ONCE = 2
REST_SECONDS = 60.0
_FAILURES_BEFORE_REST = 3


def named_endpoint(setting: str, key: str, seconds: float) -> Endpoint:
    if not (named := re.fullmatch(r"(\S+?)@(https?://\S+)", setting.strip())):
        raise DebatewatchError(
            "DEBATEWATCH_READER: give MODEL@ADDRESS, such as my-model@http://127.0.0.1:8080/v1."
        )
    return Endpoint(named[2], named[1], key, seconds)


@dataclass
class Usage:
    calls: int = 0
    read: int = 0
    tokens_in: int = 0
    tokens_out: int = 0


class SecondReader:
    """For one debate, on one event loop. An endpoint that keeps failing is left alone a while."""

    def __init__(self, endpoint: Endpoint, most_calls: int) -> None:
        self.endpoint, self.most_calls, self.usage = endpoint, most_calls, Usage()
        self._failures, self._resting_until = 0, 0.0
        self._warned: set[str] = set()

    @property
    def ready(self) -> bool:
        return self.usage.calls < self.most_calls and time.monotonic() >= self._resting_until

    def _warn(self, error: DebatewatchError) -> None:
        if str(error) not in self._warned:
            self._warned.add(str(error))
            log.warning("Second reader: %s", error)

    async def read(self, case: Case) -> SecondReading | None:
        """`None` if it is not `ready`, or the call failed."""
        if not self.ready:
            return None
        self.usage.calls += 1
        try:
            reply = await self.endpoint.ask(case.messages(), SCHEMA)
            self._failures = 0
            self.usage.tokens_in += reply.tokens_in
            self.usage.tokens_out += reply.tokens_out
            reading = checked_reading(reply, case, self.endpoint.model)
        except EndpointError as error:
            self._failures += 1
            if self._failures >= _FAILURES_BEFORE_REST:
                self._resting_until = time.monotonic() + REST_SECONDS
            self._warn(error)
        except NonsenseError as error:
            self._warn(error)
        else:
            self.usage.read += 1
            return reading
        return None

    def report(self, unread: int) -> None:
        used = self.usage
        log.info(
            "%s read %d flags again, for %d tokens in and %d out.",
            *(self.endpoint.model, used.read, used.tokens_in, used.tokens_out),
        )
        if unread:
            spent = used.calls >= self.most_calls
            cause = "DEBATEWATCH_READER_CALLS is used up" if spent else "calls failed"
            log.warning("%d flags have no second reading: %s.", unread, cause)

    def read_flags(self, results: Iterable[Result], date: datetime.date) -> Iterator[Result]:
        """The same results in the same order, each flag with its second reading if it got one."""
        earlier = collections.deque[Result](maxlen=REACH)
        held = collections.deque[tuple[Result, Future[SecondReading | None] | None]]()
        unread = 0

        def release() -> Result:
            nonlocal unread
            result, asked = held.popleft()
            reading = asked.result() if asked else None
            unread += result.flagged and reading is None
            return result.model_copy(update={"second_reading": reading}) if reading else result

        with start_blocking_portal() as portal:
            for result in results:
                case = Case(result, date, tuple(earlier)) if result.flagged else None
                held.append((result, portal.start_task_soon(self.read, case) if case else None))
                earlier.append(result)
                while held and (
                    not (first := held[0][1])
                    or first.done()
                    or sum(each.flagged for each, _ in held) >= AT_ONCE
                ):
                    yield release()
            while held:
                yield release()
        self.report(unread)
