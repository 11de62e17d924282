"""Starts the app. Settings go on Streamlit's command line, which outranks any config file or variable."""

import os
import socket
import sys
from pathlib import Path

from nscl_nl.index import Library, UserError

ADDRESS = "127.0.0.1"
SETTINGS = {
    "server.address": ADDRESS,
    "browser.serverAddress": ADDRESS,
    "browser.gatherUsageStats": "false",
    "server.fileWatcherType": "none",
    "server.enableStaticServing": "false",
    "server.enableCORS": "true",
    "server.enableXsrfProtection": "true",
    "server.showEmailPrompt": "false",
    "global.developmentMode": "false",
    "runner.magicEnabled": "false",
    "runner.postScriptGC": "false",  # a full collection after each run is slow once the models are loaded
    "client.toolbarMode": "minimal",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "logger.level": "warning",
    "theme.primaryColor": "#2563a8",
}


def serve(library: Library, detector: str | None, port: int | None) -> None:
    _ = library.perception  # a library that cannot be opened is one line here, not an error page
    if port:
        try:
            socket.create_server((ADDRESS, port)).close()
        except (OSError, OverflowError):
            raise UserError(f"Port {port} is in use or not allowed; choose another with --port") from None
    from streamlit.web import cli

    settings = (
        SETTINGS | {"server.headless": str(not sys.stdout.isatty())} | ({"server.port": str(port)} if port else {})
    )
    arguments = [str(library.path), str(library.concepts.path.absolute()), detector or ""]
    script = os.fspath(Path(__file__).parent / "app" / "main.py")
    flags = [f"--{name}={value}" for name, value in settings.items()]
    cli.main(
        [
            "run",
            script,
            *flags,
            *(f"--server.allowedHosts={host}" for host in (ADDRESS, "localhost")),
            "--",
            *arguments,
        ],
        standalone_mode=False,
    )
