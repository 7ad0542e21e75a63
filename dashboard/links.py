"""What other programs fetch: the publication feed, its overlay, and downloads."""

import io
import re
import urllib.parse
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from debatewatch.core.errors import DebatewatchError
from debatewatch.dashboard.gate import fits, key
from debatewatch.dashboard.services import store
from debatewatch.desk.exports import Format, export
from debatewatch.desk.publication import published
from debatewatch.desk.views import render
from debatewatch.streams.store.debates import find_debate

DOWNLOADS: dict[Format, str] = {
    "csv": "CSV",
    "xlsx": "Excel",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
    "html": "HTML report",
}


def _opens(path: str, debate: str) -> str:
    """A feed's key opens no download and no other debate, so that it can be handed out."""
    return f"{'download' if path.startswith('/export.') else 'feed'} {debate}"


def link(path: str, debate: str) -> str:
    query = {"debate": debate} | ({"key": secret} if (secret := key(_opens(path, debate))) else {})
    return f".{path}?{urllib.parse.urlencode(query)}"


def _unknown(debate: str) -> Response:
    return PlainTextResponse(f"No debate is stored as {debate!r}.", 404)


def _route(
    path: str, answer: Callable[[str], Response], unknown: Callable[[str], Response] = _unknown
) -> Route:
    def guarded(request: Request) -> Response:
        debate, given = (request.query_params.get(name, "") for name in ("debate", "key"))
        if not fits(given, _opens(path, debate)):
            return PlainTextResponse("Copy the address, with its key, from the Publish page.", 401)
        if not debate:
            return PlainTextResponse("Name the debate, as in ?debate=tonight.", 400)
        try:
            response = answer(debate) if find_debate(store(), debate) else unknown(debate)
        except DebatewatchError as error:
            response = PlainTextResponse(str(error), 409)
        response.headers["Cache-Control"] = "no-store"
        return response

    return Route(path, guarded)


def _overlay(debate: str) -> Response:
    aired = [flag for flag in published(store(), debate)["flags"] if flag["on_air"]]
    return HTMLResponse(render("overlay.html", flags=aired))


def _blank_overlay(_: str) -> Response:
    """It may be on air before the debate starts, so it must show no error, and keep asking."""
    return HTMLResponse(render("overlay.html", flags=[]), 404)


def _download(format: Format) -> Route:
    def answer(debate: str) -> Response:
        export(store(), debate, format, output := io.BytesIO())
        name = re.sub(r"[^A-Za-z0-9._-]+", "_", debate)
        headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
        return Response(output.getvalue(), headers=headers, media_type="application/octet-stream")

    return _route(f"/export.{format}", answer)


ROUTES = [
    _route("/feed.json", lambda debate: JSONResponse(published(store(), debate))),
    _route("/overlay", _overlay, _blank_overlay),
    *map(_download, DOWNLOADS),
]
KEYED_PATHS = {route.path for route in ROUTES}
