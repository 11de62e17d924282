"""What the grid and the viewer fetch. Photos are named by their ids, so no request can name any other file."""

import logging
import mimetypes
from asyncio import Semaphore
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import BaseRoute, Route

from nscl_nl.index import Hit, UserError
from nscl_nl.perception.settings import usable_cores
from nscl_nl.scene import Box
from nscl_nl.ui.app import payloads
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import photo_id
from nscl_nl.ui.app.wording import UNEXPECTED, as_text, for_app, model_activity

log = logging.getLogger(__name__)

WEB = Path(__file__).parent / "web"
PREVIEW_PIXELS = 3_000_000  # a 12-megapixel JPEG at half its width, which fills a laptop's screen
PREVIEW_SIDE = 3000  # at most, in pixels
MOST_TILES = 500  # described in one reply
# Nothing is kept by the browser, since another library may be served here next. No file can act as a page of ours.
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
ORIGINAL_HEADERS = {"Content-Security-Policy": "script-src 'none'"}

Handler = Callable[[Request, bytes], Response]


class Question(BaseModel):
    question: str


class Correction(BaseModel):
    word: str
    is_right: bool
    box: Box | None = None


def _hit(request: Request) -> Hit:
    return library().browse.photo(photo_id(request.path_params["photo"]) or 0)


def _file(hit: Hit) -> Path:
    """A file that has been replaced since it was indexed is given out only if it still holds a picture."""
    from nscl_nl.media.photo import open_photo

    if hit.offline or not library().browse.is_unchanged(hit.path):
        open_photo(hit.picture)
    return hit.path


def _script(request: Request, _: bytes) -> Response:
    scripts = {file.name: file for file in WEB.glob("*.js")}
    file = scripts.get(request.path_params["name"])
    return Response(file.read_bytes(), media_type="text/javascript") if file else Response(status_code=404)


def _tiles(request: Request, _: bytes) -> Response:
    ids = list(filter(None, map(photo_id, request.query_params.get("ids", "").split(","))))
    return JSONResponse([*map(payloads.tile, library().browse.photos(ids[:MOST_TILES], details=False))])


def _thumbnail(request: Request, _: bytes) -> Response:
    return Response(library().browse.thumbnail(photo_id(request.path_params["photo"]) or 0), media_type="image/webp")


@lru_cache(maxsize=40)
def _preview_of(picture: Path, _modified: int) -> bytes:
    from nscl_nl.drawing import jpeg
    from nscl_nl.media.photo import open_photo

    image = open_photo(picture, PREVIEW_PIXELS).image
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return jpeg(image)


def _preview(request: Request, _: bytes) -> Response:
    hit = _hit(request)
    return Response(_preview_of(hit.picture, hit.path.stat().st_mtime_ns), media_type="image/jpeg")


def _original(request: Request, _: bytes) -> Response:
    """Photos are known by their content, so one may be named as a page. It is then only downloaded."""
    file = _file(_hit(request))
    kind = mimetypes.guess_type(file)[0] or ""
    is_shown = kind.startswith(("image/", "video/")) and "xml" not in kind
    return FileResponse(
        file,
        headers=ORIGINAL_HEADERS,
        media_type=kind if is_shown else "application/octet-stream",
        filename=as_text(file.name),
        content_disposition_type="inline" if is_shown else "attachment",
    )


def _playable(request: Request, _: bytes) -> Response:
    from nscl_nl.media.playback import as_webm

    hit = _hit(request)
    if hit.moment is None:
        raise UserError("That is not a video")
    start = hit.moment if "matched" in request.query_params else 0
    return StreamingResponse(as_webm(_file(hit), start), media_type="video/webm")


def _about(request: Request, _: bytes) -> Response:
    return JSONResponse(payloads.about(_hit(request)))


def _why(request: Request, _: bytes) -> Response:
    hit, steps = library().explain(request.query_params.get("q", ""), _hit(request))
    arrows = [{"from": arrow.subject, "to": arrow.object, "label": arrow.relation} for arrow in hit.relations]
    evidence = {"boxes": payloads.boxes(hit.objects), "arrows": arrows, "steps": payloads.steps(steps)}
    return JSONResponse({"score": hit.score, "isMatch": hit.match, **evidence})


def _ask(request: Request, body: bytes) -> Response:
    answer = library().ask(_hit(request).picture, Question.model_validate_json(body).question)
    return JSONResponse(payloads.answer(answer))


def _correct(request: Request, body: bytes) -> Response:
    said = Correction.model_validate_json(body)
    if not said.word.strip():
        raise UserError("Type the word that this is, or is not")
    return JSONResponse({"learnedAs": library().correct(said.word, _hit(request).picture, said.is_right, said.box)})


def _activity(_request: Request, _: bytes) -> Response:
    return JSONResponse({"text": model_activity()})


def _endpoint(handler: Handler, turns: Semaphore | None) -> Callable[[Request], Awaitable[Response]]:
    """Runs a handler on a thread, and turns its errors into sentences. With `turns`, only a few run at once."""

    def reply(request: Request, body: bytes) -> Response:
        try:
            return handler(request, body)
        except ValidationError:
            return JSONResponse({"error": "The request is malformed"}, 400)
        except (UserError, OSError) as error:
            return JSONResponse({"error": for_app(error)}, 404 if request.method == "GET" else 400)
        except Exception:
            log.exception("The app hit an error")
            return JSONResponse({"error": UNEXPECTED}, 500)

    async def endpoint(request: Request) -> Response:
        body = await request.body()
        async with turns or nullcontext():
            if await request.is_disconnected():  # The photo was scrolled past while it waited.
                return Response(status_code=204)
            response = await run_in_threadpool(reply, request, body)
        response.headers.update(HEADERS)
        return response

    return endpoint


def routes() -> list[BaseRoute]:
    def route(path: str, handler: Handler, method: str = "GET", decodes: bool = False) -> Route:
        return Route(path, _endpoint(handler, Semaphore(usable_cores()) if decodes else None), methods=[method])

    return [
        route("/web/{name}", _script),
        route("/activity", _activity),
        route("/photos/tiles", _tiles),
        route("/photos/{photo}/thumbnail", _thumbnail, decodes=True),
        route("/photos/{photo}/preview", _preview, decodes=True),
        route("/photos/{photo}/original", _original),
        route("/photos/{photo}/playable", _playable),
        route("/photos/{photo}/about", _about),
        route("/photos/{photo}/why", _why),
        route("/photos/{photo}/ask", _ask, "POST"),
        route("/photos/{photo}/correct", _correct, "POST"),
    ]
