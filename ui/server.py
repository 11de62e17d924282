"""Starts the app, or its API alone. The settings here outrank any of Streamlit's config files and variables."""

import socket
import sys
from argparse import Namespace
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nscl_nl.atomic import write_whole
from nscl_nl.index import UserError
from nscl_nl.ui.commands import open_library
from nscl_nl.ui.handoff import ADDRESS, COMMAND_PATH, offered
from nscl_nl.ui.secret import private_folder, token_file, user_token
from nscl_nl.ui.terminal import print_lines

if TYPE_CHECKING:
    from starlette.types import ASGIApp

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


class _Server:
    """What the app and `nscl serve` share: a library, and the API on it behind the token."""

    def __init__(self, options: Namespace) -> None:
        self.library, self.port, self.token = open_library(options), _free_port(options.port), user_token()
        _ = self.library.perception  # a library that cannot be opened is one line here, not an error page
        from starlette.middleware import Middleware

        from nscl_nl.ui import access, api, hosting

        commands = api.json_route(COMMAND_PATH, hosting.Host(self.library, options).reply)
        self.routes = [*api.routes(self.library, self.token, self.port), commands]
        self.middleware = [Middleware(access.RequireToken, token=self.token)]

    def lifespan(self, on_start: Callable[[], None]) -> Callable[[object], AbstractAsyncContextManager[None]]:
        @asynccontextmanager
        async def running(_app: object) -> AsyncIterator[None]:
            with offered(self.port):
                on_start()
                yield

        return running

    def run(self, application: "ASGIApp") -> None:
        """Not through Streamlit, whose socket keeps Nagle's algorithm and so holds each small reply back for 40 ms."""
        import uvicorn

        uvicorn.run(
            application,
            host=ADDRESS,
            port=self.port,
            ws="websockets-sansio",
            ws_per_message_deflate=False,
            log_level="warning",
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )


def serve(options: Namespace) -> None:
    from starlette.applications import Starlette

    server = _Server(options)
    server.library.warm_up()

    def announce() -> None:
        print_lines(f"The API is at http://{ADDRESS}:{server.port}/api, and its token is in {token_file()}")

    server.run(Starlette(routes=server.routes, middleware=server.middleware, lifespan=server.lifespan(announce)))


def app(options: Namespace) -> None:
    server = _Server(options)
    import streamlit
    from streamlit.web.bootstrap import load_config_options

    from nscl_nl.ui.app import routes, state

    def announce() -> None:
        address = f"http://{ADDRESS}:{server.port}/?token={server.token}"
        state.open_app(server.library)
        print_lines(f"The app is at {address}")
        if sys.stdout.isatty():
            _open_in_browser(address, private_folder())

    every_route, lifespan = [*server.routes, *routes.routes()], server.lifespan(announce)
    application = streamlit.App(SCRIPT, routes=every_route, middleware=server.middleware, lifespan=lifespan)
    load_config_options(SETTINGS | {"server.port": server.port})
    server.run(application)
