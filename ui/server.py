"""Starts the app. Settings go on Streamlit's command line, which outranks any config file or variable."""

import socket
import sys
from argparse import Namespace
from pathlib import Path

from nscl_nl.index import UserError
from nscl_nl.ui.commands import open_library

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


def serve(options: Namespace) -> None:
    library, settings = open_library(options), SETTINGS | {"server.headless": str(not sys.stdout.isatty())}
    _ = library.perception  # a library that cannot be opened is one line here, not an error page
    if options.port:
        try:
            socket.create_server((ADDRESS, options.port)).close()
        except (OSError, OverflowError):
            raise UserError(f"Port {options.port} is in use or not allowed; choose another with --port") from None
        settings["server.port"] = str(options.port)
    from streamlit.web import cli

    flags = [f"--{name}={value}" for name, value in settings.items()]
    flags += [f"--server.allowedHosts={host}" for host in (ADDRESS, "localhost")]
    arguments = [str(library.path), str(library.concepts.path.absolute()), options.detector or ""]
    cli.main(["run", str(Path(__file__).parent / "app" / "main.py"), *flags, "--", *arguments], standalone_mode=False)
