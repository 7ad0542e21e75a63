"""What is served beside the pages: the publication feed, its overlay, and downloads.

Streamlit drops a file made on demand after two script runs, which polling brings within a second.
"""

import hmac
import io
import re
import urllib.parse
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from debatewatch.core.errors import DebatewatchError
from debatewatch.dashboard.services import services, store
from debatewatch.desk.exports import Format, export
from debatewatch.desk.publication import published
from debatewatch.desk.views import render
from debatewatch.streams.listener import Listener, is_loopback

DOWNLOADS: dict[Format, str] = {
    "csv": "CSV",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
    "html": "HTML report",
}


def _key(path: str, debate: str) -> str:
    """A feed's key opens no download, so that its address can be handed out safely."""
    token = services().token.encode()
    opens = f"download {debate}" if path.startswith("/export.") else "publication feed"
    return hmac.digest(token, opens.encode(), "sha256").hex()[:32] if token else ""


def link(path: str, debate: str) -> str:
    query = {"debate": debate} | ({"key": key} if (key := _key(path, debate)) else {})
    return f".{path}?{urllib.parse.urlencode(query)}"


def _route(path: str, answer: Callable[[str], Response]) -> Route:
    def guarded(request: Request) -> Response:
        debate, key = (request.query_params.get(name, "") for name in ("debate", "key"))
        if not Listener(0, token=_key(path, debate)).admits(key):
            return PlainTextResponse("Copy the address, with its key, from the Publish page.", 401)
        if not services().token and not is_loopback(request.url.hostname):
            return PlainTextResponse("Other host names need DEBATEWATCH_TOKEN to be set.", 403)
        if not debate:
            return PlainTextResponse("Name the debate, as in ?debate=tonight.", 400)
        response = answer(debate)
        response.headers["Cache-Control"] = "no-store"
        return response

    return Route(path, guarded)


def _overlay(debate: str) -> Response:
    return HTMLResponse(render("overlay.html", flags=published(store(), debate)["flags"]))


def _download(format: Format) -> Route:
    def answer(debate: str) -> Response:
        try:
            export(store(), debate, format, output := io.BytesIO())
        except DebatewatchError as error:
            return PlainTextResponse(str(error), 404)
        name = re.sub(r"[^A-Za-z0-9._-]+", "_", debate)
        headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
        return Response(output.getvalue(), headers=headers, media_type="application/octet-stream")

    return _route(f"/export.{format}", answer)


ROUTES = [
    _route("/feed.json", lambda debate: JSONResponse(published(store(), debate))),
    _route("/overlay", _overlay),
    *map(_download, DOWNLOADS),
]
