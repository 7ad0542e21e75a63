"""Who may reach the dashboard: whoever has the token, or with none set, only this machine."""

import asyncio
import hmac
from collections.abc import Collection

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from debatewatch.dashboard.services import services
from debatewatch.desk.views import render
from debatewatch.streams.listener import Listener, is_loopback

_SIGNED_IN_SECONDS = 7 * 24 * 3600
_FOREIGN_HOST = (
    "This dashboard answers only at localhost or 127.0.0.1. To reach it by another name, "
    "set DEBATEWATCH_TOKEN and start it again."
)


def key(opens: str) -> str:
    """A secret that opens this one thing, and tells nothing of the token. Empty with no token."""
    token = services().token.encode()
    return hmac.digest(token, opens.encode(), "sha256").hex()[:32] if token else ""


def fits(given: str, opens: str) -> bool:
    return Listener(0, token=key(opens)).admits(given)


def _cookie_name() -> str:
    """Cookies ignore ports, and two dashboards on one host may have different tokens."""
    return f"debatewatch-{key('cookie name')[:8]}"


async def _typed_token(request: Request) -> str:
    try:
        form = await request.form(max_files=0, max_fields=1, max_part_size=4096)
    except HTTPException:
        return ""
    return str(form.get("token", ""))


async def _sign_in(request: Request) -> Response:
    """Stands in for the page that was asked for, so that its address survives the sign-in."""
    if request.url.path != "/":
        return PlainTextResponse("Sign in at the dashboard first.", 401)
    if request.method == "POST":
        if Listener(0, token=services().token).admits(await _typed_token(request)):
            response = RedirectResponse(f"?{request.url.query}", 303)
            response.set_cookie(
                _cookie_name(),
                key("dashboard"),
                _SIGNED_IN_SECONDS,
                httponly=True,
                secure=request.url.scheme == "https",
            )
            return response
        await asyncio.sleep(1)
    page = render("sign-in.html", refused=request.method == "POST")
    return HTMLResponse(page, 401, {"Cache-Control": "no-store"})


class Gate:
    """Guards every request. `open_paths` need no sign-in: they check a key, or tell nothing."""

    def __init__(self, app: ASGIApp, open_paths: Collection[str]) -> None:
        self._app, self._open_paths = app, open_paths

    def _admits(self, connection: HTTPConnection) -> bool:
        if not services().token:
            # A web page could otherwise reach it by pointing its own name at this machine.
            return is_loopback(connection.url.hostname)
        cookie = connection.cookies.get(_cookie_name(), "")
        return connection.scope["path"] in self._open_paths or fits(cookie, "dashboard")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp
        if scope["type"] == "lifespan" or self._admits(HTTPConnection(scope)):
            answer = self._app
        elif scope["type"] == "websocket":
            answer = WebSocketClose()
        elif services().token:
            answer = await _sign_in(Request(scope, receive))
        else:
            answer = PlainTextResponse(_FOREIGN_HOST, 403)
        await answer(scope, receive, send)
