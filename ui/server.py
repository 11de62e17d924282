"""Starts the app. The settings here outrank any of Streamlit's config files and variables."""

import socket
import sys
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from nscl_nl.atomic import write_whole
from nscl_nl.index import UserError
from nscl_nl.ui.commands import open_library
from nscl_nl.ui.terminal import print_lines

ADDRESS = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
SHUTDOWN_SECONDS = 2  # a paused video would otherwise hold its connection, and the server, open
SCRIPT = Path(__file__).parent / "app" / "main.py"
SETTINGS = {
    "server.address": ADDRESS,
    "server.allowedHosts": [ADDRESS, "localhost"],
    "server.baseUrlPath": "",
    "server.headless": True,  # Streamlit would open the browser without the token
    "browser.serverAddress": ADDRESS,
    "browser.gatherUsageStats": False,
    "server.fileWatcherType": "none",
    "server.enableStaticServing": False,
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.showEmailPrompt": False,
    "global.developmentMode": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,  # a full collection after each run is slow once the models are loaded
    "client.toolbarMode": "minimal",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "logger.level": "warning",
    "logger.hideWelcomeMessage": True,
    "theme.light.primaryColor": "#2563a8",  # with a colour for each, the app follows the system's mode
    "theme.dark.primaryColor": "#3d7fcc",
}


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else USUAL_PORTS:
        with suppress(OSError, OverflowError), socket.create_server((ADDRESS, port)):
            return port
    raise UserError(f"Port {wanted or USUAL_PORTS[0]} is in use or not allowed; choose another with --port")


def _open_in_browser(address: str, private_folder: Path) -> None:
    """Through a private file, as Jupyter does, since every account can read a browser's command line."""
    from streamlit.cli_util import open_browser

    page = private_folder / "open.html"
    write_whole(page, f'<meta http-equiv="refresh" content="0; url={address}"><a href="{address}">nscl</a>'.encode())
    open_browser(page.as_uri())


def serve(options: Namespace) -> None:
    library, port = open_library(options), _free_port(options.port)
    _ = library.perception  # a library that cannot be opened is one line here, not an error page
    import streamlit
    import uvicorn
    from starlette.middleware import Middleware
    from streamlit.web.bootstrap import load_config_options

    from nscl_nl.ui import access
    from nscl_nl.ui.app import routes, state

    token = access.user_token()
    address = f"http://{ADDRESS}:{port}/?token={token}"

    @asynccontextmanager
    async def announce(_app: object) -> AsyncIterator[None]:
        state.open_app(library)
        print_lines(f"The app is at {address}")
        if sys.stdout.isatty():
            _open_in_browser(address, access.private_folder())
        yield

    guard = Middleware(access.RequireToken, token=token)
    app = streamlit.App(SCRIPT, routes=routes.routes(), middleware=[guard], lifespan=announce)
    load_config_options(SETTINGS | {"server.port": port})
    # Not `app.run`, whose socket keeps Nagle's algorithm and so holds each small reply back for 40 ms.
    uvicorn.run(
        app,
        host=ADDRESS,
        port=port,
        ws="websockets-sansio",
        ws_per_message_deflate=False,
        log_level="warning",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
