"""Keeps the app to the person who started it. Every account on a machine can reach 127.0.0.1, and so can any page."""

import secrets

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from nscl_nl.ui.secret import PROOF_PATH

COOKIE = "nscl-token"
COOKIE_SECONDS = 365 * 24 * 3600  # so that a bookmark goes on working
HEALTH_CHECK = "/_stcore/health"  # it says only "ok", and an open tab asks it while the server restarts
REFUSAL = "This page needs its token. Open the address that `nscl ui` printed when it started."


class RequireToken:
    """ASGI middleware. A browser has the token once in the address and then in a cookie, and a program in a header."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.app if scope["type"] == "lifespan" else self._handler(HTTPConnection(scope))
        await handler(scope, receive, send)

    def _is_ours(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(errors="replace"), self.token.encode())

    def _handler(self, request: HTTPConnection) -> ASGIApp:
        in_address = self._is_ours(request.query_params.get("token"))
        offered = request.cookies.get(COOKIE), request.headers.get("authorization", "").removeprefix("Bearer ")
        is_allowed = (
            in_address or any(map(self._is_ours, offered)) or request.scope["path"] in (HEALTH_CHECK, PROOF_PATH)
        )
        if not is_allowed or _is_from_another_page(request):
            return WebSocketClose() if request.scope["type"] == "websocket" else PlainTextResponse(REFUSAL, 403)
        if in_address and _opens_a_tab(request):
            response = RedirectResponse(request.url.remove_query_params("token"), 303)
            response.set_cookie(COOKIE, self.token, COOKIE_SECONDS, httponly=True, samesite="lax")
            return response
        return self.app


def _opens_a_tab(request: HTTPConnection) -> bool:
    """Browsers before 2023 may not say what a request is for."""
    wants_html = "text/html" in request.headers.get("accept", "")
    return request.headers.get("sec-fetch-dest", "document" if wants_html else "") == "document"


def _is_from_another_page(request: HTTPConnection) -> bool:
    """A browser sends our cookie for pages on other ports too, so these are refused whatever they carry.

    Streamlit must not see them either: to judge a foreign origin, it asks an outside service for our address.
    """
    own_origin = f"http://{request.headers.get('host')}"
    if request.headers.get("origin", own_origin) != own_origin:
        return True
    return request.headers.get("sec-fetch-site") in ("same-site", "cross-site") and not _opens_a_tab(request)
