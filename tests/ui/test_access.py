"""Who may reach the app. The requests are made in this process, with the network mocked."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from streamlit.web.server.starlette.starlette_websocket import create_websocket_routes

from nscl_nl.ui import access, secret

HOME, TOKEN = "http://127.0.0.1:8501", "right"
STREAM = "ws://127.0.0.1:8501/_stcore/stream"


@pytest.fixture
def streamlit(monkeypatch):
    """Streamlit's own WebSocket, which counts its looks for this machine's addresses, and a page at every path."""
    page = Route("/{path:path}", lambda _: PlainTextResponse("a photo"), methods=["GET", "PUT"])
    app = Starlette(routes=[*create_websocket_routes(None, None), page])
    app.state.lookups = []
    for lookup in ("get_internal_ip", "get_external_ip"):
        monkeypatch.setattr(f"streamlit.net_util.{lookup}", lambda name=lookup: app.state.lookups.append(name))
    return app


def client(app, cookie=None):
    return TestClient(access.RequireToken(app, TOKEN), HOME, cookies=cookie and {access.COOKIE: cookie})


@pytest.mark.parametrize(
    ("method", "path"), [("GET", "/"), ("GET", "/media/1.jpg"), ("PUT", "/_stcore/upload_file/1/2")]
)
def test_each_request_needs_the_token(streamlit, method, path):
    cookies = (None, "wrong", TOKEN)
    assert [client(streamlit, cookie).request(method, path).status_code for cookie in cookies] == [403, 403, 200]
    assert client(streamlit).request(method, f"{path}?token=\u00e9").status_code == 403


def test_the_token_moves_from_the_address_to_a_cookie(streamlit):
    browser = client(streamlit)
    assert browser.get(f"/?q=dog&token={TOKEN}", headers={"sec-fetch-dest": "document"}).url == f"{HOME}/?q=dog"
    assert browser.get("/media/1.jpg").text == "a photo"


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://127.0.0.1:3000"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
    ids=str,
)
def test_a_page_on_another_port_cannot_use_the_cookie(streamlit, headers):
    assert client(streamlit, TOKEN).get("/media/1.jpg", headers=headers).status_code == 403


def test_a_foreign_websocket_causes_no_outside_call(streamlit):
    def refused(connecting, origin):
        with pytest.raises(WebSocketDisconnect), connecting.websocket_connect(STREAM, headers={"origin": origin}):
            pass
        return streamlit.state.lookups

    assert refused(client(streamlit), HOME) == []
    assert refused(client(streamlit, TOKEN), "https://foreign.example") == []
    assert "get_external_ip" in refused(TestClient(streamlit), "https://foreign.example")  # as it is, unguarded


def test_the_token_is_private_and_lasts(tmp_path, monkeypatch):
    monkeypatch.setattr(secret, "user_state_path", lambda _: tmp_path)
    token = secret.user_token()
    assert (secret.user_token(), len(token), secret.private_folder().stat().st_mode & 0o077) == (token, 48, 0)
