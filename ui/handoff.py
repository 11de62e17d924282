"""Hands a command to this user's running server, whose models are loaded already. It imports nothing slow."""

import json
import os
import secrets
import sys
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from nscl_nl.ui.secret import PROOF_PATH, private_folder, private_path, proof, user_token

ADDRESS = "127.0.0.1"
COMMAND_PATH = "/api/command"
COMMANDS = {"search", "ask", "parse"}
PATIENCE_SECONDS = 1.0  # for the proof; a server that is slower is stopped or swamped


def _installation() -> str:
    """It changes with an upgrade, after which a server that still runs the old code must not answer for the new."""
    return json.dumps([__file__, os.stat(__file__).st_mtime_ns])


@contextmanager
def offered(port: int) -> Iterator[None]:
    """Tells the command line of a server, for as long as that runs."""
    notice = private_folder() / f"{port}.server"
    notice.write_text(_installation())
    try:
        yield
    finally:
        notice.unlink(missing_ok=True)


def _ports() -> Iterator[int]:
    for notice in private_path().glob("*.server"):
        with suppress(OSError, ValueError):
            if notice.read_text() == _installation():
                yield int(notice.stem)


def _reply(port: int, request: dict[str, Any]) -> dict[str, Any] | None:
    """A server that was killed leaves its notice, and any account may then take its port. So it must prove itself."""
    from http.client import HTTPConnection, HTTPException

    token, challenge = user_token(), secrets.token_hex(16)
    with suppress(OSError, HTTPException), closing(HTTPConnection(ADDRESS, port, PATIENCE_SECONDS)) as server:
        server.request("GET", f"{PROOF_PATH}?challenge={challenge}")
        if server.getresponse().read() != proof(token, port, challenge).encode() or not server.sock:
            return None
        server.sock.settimeout(None)
        server.request("POST", COMMAND_PATH, json.dumps(request), {"Authorization": f"Bearer {token}"})
        if (response := server.getresponse()).status == 200:
            return dict(json.load(response))
    return None


def handed_off(arguments: Sequence[str]) -> int | None:
    """The command's exit status, once its output is written. None if no server will do it."""
    for port in _ports() if COMMANDS.intersection(arguments) else ():
        request = {
            "arguments": [*arguments],
            "folder": os.getcwd(),
            "default_library": os.environ.get("NSCL_LIBRARY"),
            "encoding": sys.stdout.encoding,
            "errors": sys.stdout.errors,
            "is_terminal": sys.stdout.isatty(),
        }
        if reply := _reply(port, request):
            for name, stream in (("stderr", sys.stderr), ("stdout", sys.stdout)):
                stream.buffer.write(b64decode(reply[name]))
                stream.flush()
            return int(reply["status"])
    return None
