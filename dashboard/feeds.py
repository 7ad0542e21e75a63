"""The publication feed over HTTP: JSON, and a page for a broadcast overlay."""

import hmac

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from dashboard.desk import desk, store
from streams.listening import Listener, is_loopback
from streams.publication import published
from streams.views import render

_UNCACHED = {"Cache-Control": "no-store"}


def feed_key() -> str:
    """It opens the feed and nothing else, so that an address can be handed out safely."""
    token = desk().token.encode()
    return hmac.digest(token, b"publication feed", "sha256").hex()[:32] if token else ""


def _feed(request: Request) -> Response:
    if not Listener(0, token=feed_key()).admits(request.query_params.get("key", "")):
        return PlainTextResponse("Copy the address, with its key, from the Publish page.", 401)
    if not desk().token and not is_loopback(request.url.hostname):
        return PlainTextResponse("Other host names need DEBATEWATCH_TOKEN to be set.", 403)
    if "debate" not in request.query_params:
        return PlainTextResponse("Name the debate, as in ?debate=tonight.", 400)
    feed = published(store(), request.query_params["debate"])
    if request.url.path.endswith(".json"):
        return JSONResponse(feed, headers=_UNCACHED)
    return HTMLResponse(render("overlay.html", flags=feed["flags"]), headers=_UNCACHED)


ROUTES = [Route("/feed.json", _feed), Route("/overlay", _feed)]
