"""Runs in a server the commands that `handoff` brings, with the code and the output that they would have had alone."""

import io
import os
import sys
from argparse import Namespace
from base64 import b64encode
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any, TextIO

from pydantic import BaseModel

from nscl_nl.index import Library, UserError
from nscl_nl.index.database import FILE_NAME
from nscl_nl.index.library import default_path
from nscl_nl.ui.commands import asking, given_path, queries, run

DECLINED = "This server does not run that command"


class Command(BaseModel):
    arguments: list[str]
    folder: Path  # the client's working folder,
    default_library: str | None  # and its NSCL_LIBRARY
    encoding: str
    errors: str
    is_terminal: bool


class _Captured(io.TextIOWrapper):
    """A stream like the client's own."""

    def __init__(self, command: Command) -> None:
        self._bytes, self._is_terminal = io.BytesIO(), command.is_terminal
        super().__init__(self._bytes, command.encoding, command.errors, write_through=True)

    def isatty(self) -> bool:
        return self._is_terminal

    def in_base64(self) -> str:
        return b64encode(self._bytes.getvalue()).decode()


class _StreamOfEach:
    """Stands for standard output or error, which each request can then have to itself."""

    def __init__(self, usual: TextIO) -> None:
        self.stream = ContextVar("stream", default=usual)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream.get(), name)


def _is_quick_and_reads_only(options: Namespace) -> bool:
    """A long job stays with its client, which can show its progress and be stopped."""
    if options.run is asking.ask:
        return options.search is None and not os.path.isdir(given_path(options, options.text[0]))
    if options.run is queries.search:
        return not (options.queries or options.copy_to or options.exact)
    return options.run is queries.parse and not options.queries


class Host:
    """`served` has the options that the server was started with."""

    def __init__(self, library: Library, served: Namespace) -> None:
        self._library, self._served, self._files = library, served, self._identity(library)
        self._streams = {name: _StreamOfEach(getattr(sys, name)) for name in ("stdout", "stderr")}
        for name, stream in self._streams.items():
            setattr(sys, name, stream)

    @staticmethod
    def _identity(library: Library) -> tuple[int, int]:
        """It changes if the library is deleted and made anew, or if its concepts are trained again."""
        record = (library.path / FILE_NAME).stat().st_ino if library.exists else 0
        return record, library.concepts.path.stat().st_mtime_ns

    def _is_ours(self, options: Namespace, command: Command) -> bool:
        """Whether the command would have opened just what this server has open."""
        if not self._files[0]:  # The app may have made the library since it started.
            self._files = self._identity(self._library)[0], self._files[1]
        wanted = given_path(options, options.library or command.default_library or default_path())
        concepts = options.concepts and os.path.realpath(given_path(options, options.concepts))
        return (
            os.path.realpath(wanted) == os.path.realpath(self._library.path)
            and concepts == (self._served.concepts and os.path.realpath(self._served.concepts))
            and options.detector == self._served.detector
            and self._identity(self._library) == self._files
        )

    def _run(self, command: Command) -> dict[str, object]:
        captured = {name: _Captured(command) for name in self._streams}
        for name, stream in captured.items():
            self._streams[name].stream.set(stream)
        try:
            options = self._served.parse(command.arguments)
        except SystemExit:  # The client prints the help or the mistake itself.
            raise UserError(DECLINED) from None
        options.working_folder, options.served = command.folder, self._library
        if not (_is_quick_and_reads_only(options) and self._is_ours(options, command)):
            raise UserError(DECLINED)
        return {"status": run(options), **{name: stream.in_base64() for name, stream in captured.items()}}

    def reply(self, body: bytes) -> object:
        return copy_context().run(self._run, Command.model_validate_json(body))
