"""The HTTP API of `nscl serve` and of the app. Each reply is what the command prints with `--json`."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from nscl_nl.index import Library, Scope, UserError
from nscl_nl.index.results import Sort
from nscl_nl.ui.secret import PROOF_PATH, proof
from nscl_nl.ui.terminal import answer_as_json, as_json, readings_as_json, results_as_json


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt filter would otherwise be ignored.


class Parse(Body):
    text: str

    def reply(self, library: Library) -> object:
        return readings_as_json(self.text, library.parse(self.text))


class Search(Body):
    text: str
    top: int | None = 20
    near: bool = False
    exact: bool = False
    sort: Sort = "score"
    folder: Path | None = None
    since: date | None = None
    until: date | None = None
    place: str | None = None

    def reply(self, library: Library) -> object:
        scope = Scope(self.folder, self.since, self.until, self.place)
        found = library.search(self.text, top=self.top, near=self.near, scope=scope, sort=self.sort, exact=self.exact)
        return results_as_json(found)


class Ask(Body):
    photo: Path
    question: str
    choices: tuple[str, ...] = ()
    symbolic: bool = False

    def reply(self, library: Library) -> object:
        return answer_as_json(library.ask(self.photo, self.question, self.choices, symbolic=self.symbolic))


def json_route(path: str, reply: Callable[[bytes], object]) -> Route:
    """`reply` takes the request's body, and runs on a thread."""

    async def endpoint(request: Request) -> Response:
        try:
            value, status = await run_in_threadpool(reply, await request.body()), 200
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}" for fault in error.errors())
            value, status = {"error": "; ".join(faults)}, 400
        except (UserError, OSError) as error:
            value, status = {"error": str(error)}, 400
        return Response(as_json(value), status, media_type="application/json")

    return Route(path, endpoint, methods=["POST"])


def routes(library: Library, token: str, port: int) -> list[BaseRoute]:
    def route(path: str, body: type[Parse | Search | Ask]) -> Route:
        return json_route(path, lambda given: body.model_validate_json(given).reply(library))

    async def prove(request: Request) -> Response:
        return PlainTextResponse(proof(token, port, request.query_params.get("challenge", "")))

    return [Route(PROOF_PATH, prove), route("/api/search", Search), route("/api/ask", Ask), route("/api/parse", Parse)]
