"""The token that keeps the app and the API to the person who started them. It is quick to import."""

import hmac
import secrets
from pathlib import Path

from platformdirs import user_state_path

from nscl_nl.atomic import write_whole

PROOF_PATH = "/api/proof"  # It needs no token, since a client asks it before it trusts a server with one.


def private_path() -> Path:
    """Where `private_folder` is, without making it."""
    return user_state_path("nscl-nl") / "app"


def private_folder() -> Path:
    folder = private_path()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def token_file() -> Path:
    return private_folder() / "token"


def user_token() -> str:
    """This user's token. It is kept, so that open tabs and bookmarks outlive a restart."""
    file = token_file()
    if not (file.exists() and file.read_bytes().strip()):
        write_whole(file, secrets.token_hex(24).encode())
    return file.read_text().strip()


def proof(token: str, port: int, challenge: str) -> str:
    """Shows that a server has the token, and gives none of it away. With the port in it, it cannot be passed on."""
    return hmac.new(token.encode(), f"{port} {challenge}".encode(errors="replace"), "sha256").hexdigest()
