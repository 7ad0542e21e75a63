"""The HTTP endpoint for speech-to-text and caption feeds."""

import asyncio
import logging

from aiohttp import web
from aiolimiter import AsyncLimiter

from debatewatch.core.errors import DebatewatchError
from debatewatch.streams.feed import (
    MAX_BACKLOG,
    AnotherDebateError,
    Feed,
    chained,
    likely_sentences,
)
from debatewatch.streams.listener import Listener, is_loopback
from debatewatch.streams.sources.message import read_messages

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 1_000_000
MAX_REQUESTS_PER_SECOND = 200


def _refusal(status: int, reason: str) -> web.Response:
    headers = {"Retry-After": "1"} if status == 429 else {}
    return web.json_response({"error": reason}, status=status, headers=headers)


class _Endpoint:
    def __init__(self, feed: Feed, listener: Listener) -> None:
        self._feed, self._listener = feed, listener
        self._limiter = AsyncLimiter(MAX_REQUESTS_PER_SECOND, 1)
        self.ended = False
        self.failure: Exception | None = None

    def _check(self, request: web.Request) -> web.Response | None:
        if not self._listener.admits(request.headers.get("Authorization", "")):
            return _refusal(401, "Send the header Authorization: Bearer <DEBATEWATCH_TOKEN>.")
        try:
            host = request.url.host
        except ValueError:
            return _refusal(400, "The Host header is not a host name and a port.")
        # Without a token, a web page that the editor visits must not be able to post here.
        if ("Origin" in request.headers or not is_loopback(host)) and not self._listener.token:
            return _refusal(403, "Browsers and other host names need DEBATEWATCH_TOKEN to be set.")
        if not self._limiter.has_capacity():
            return _refusal(429, f"Over {MAX_REQUESTS_PER_SECOND} requests a second. Send lists.")
        return None

    def _take(self, body: bytes) -> web.Response:
        try:
            messages = read_messages(body or b"[]")
        except DebatewatchError as error:
            self._feed.reject(f"request {chained('', repr(body))[:8]}", str(error), body)
            return _refusal(400, str(error)[:1000])
        if any(message.debate not in (None, self._feed.debate) for message in messages):
            return _refusal(400, f"This endpoint takes only the debate {self._feed.debate!r}.")
        inputs = [each for message in messages for each in message.inputs]
        sentences = likely_sentences(each.fragment for each in inputs)
        if sentences > MAX_BACKLOG:
            return _refusal(413, f"The request holds over {MAX_BACKLOG:,} sentences. Split it.")
        if inputs and not self._feed.has_room(sentences):
            return _refusal(429, "The analysis is too far behind. Send this again in a second.")
        added = self._feed.write(inputs)
        self.ended |= any(message.end for message in messages)
        return web.json_response({"added": added})

    async def receive(self, request: web.Request) -> web.Response:
        if (refusal := self._check(request)) is not None:
            return refusal
        await self._limiter.acquire()
        try:
            body = await request.read()
        except web.HTTPRequestEntityTooLarge:
            return _refusal(413, f"The body is over {MAX_BODY_BYTES:,} bytes.")
        except (web.RequestPayloadError, ConnectionError):
            return _refusal(400, "The body is cut short, or is not in its Content-Encoding.")
        try:
            return self._take(body)
        except Exception as error:  # aiohttp would log it and go on.
            self.failure = error
            return _refusal(409 if isinstance(error, AnotherDebateError) else 503, str(error))


def _without_traceback(record: logging.LogRecord) -> bool:
    """What reaches aiohttp's log is a request that is not HTTP, which it has answered with 400."""
    if record.exc_info:
        cause = " ".join(str(record.exc_info[1]).split())[:200]
        record.msg, record.args, record.exc_info = "Refused a request: %r", (cause,), None
    return True


async def _serve(feed: Feed, listener: Listener) -> None:
    endpoint = _Endpoint(feed, listener)
    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.router.add_post("/fragments", endpoint.receive)
    log.addFilter(_without_traceback)
    runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, listener.host, listener.port).start()
        log.info("Taking fragments at %s/fragments", listener.url)
        while not (endpoint.ended or endpoint.failure or feed.stopping.is_set()):
            await asyncio.sleep(0.1)
    except OSError as error:
        raise DebatewatchError(f"Cannot listen at {listener.url}: {error.strerror}.") from None
    finally:
        await runner.cleanup()
    if endpoint.failure:
        raise endpoint.failure


def http_endpoint(feed: Feed, listener: Listener) -> None:
    asyncio.run(_serve(feed, listener))
