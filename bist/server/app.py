"""The HTTP side: routes, limits, and who may ask."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from itertools import tee
from typing import Any, TypeVar
from unicodedata import normalize
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from bist.core.errors import BistError, quote
from bist.parsing.choosing import NoModel
from bist.parsing.workers import WorkerDied
from bist.server import page, protocol
from bist.server.batching import Batcher
from bist.server.formats import chunks_of, result_of
from bist.server.protocol import Refusal, Served

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
Endpoint = Callable[[Request], Awaitable[Response]]

_BODY_SECONDS = 60  # that a client may take to send it
_SILENCE_SECONDS, _PROGRESS_SECONDS = 2, 0.25
_QUICK_BYTES = 20_000  # work on more than this goes to a thread
_LONG_REQUESTS = 16  # of the greatest size, that may wait at once
_POLICY = "default-src 'none'; connect-src 'self'; img-src data:; frame-ancestors 'none'; " + (
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


@dataclass(frozen=True)
class Limits:
    max_bytes: int  # of a body
    max_requests: int  # that are accepted and not yet answered
    origins: Sequence[str]  # of other pages that may ask
    is_loopback: bool


class _Refused(PlainTextResponse):
    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """A client that is still sending would see a broken pipe, so its rest is read too."""
        await send(
            {"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers}
        )
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        deadline = time.monotonic() + _BODY_SECONDS
        with suppress(asyncio.TimeoutError):
            while self.status_code in (413, 503) and time.monotonic() < deadline:
                if not (await asyncio.wait_for(receive(), _SILENCE_SECONDS)).get("more_body"):
                    break
        await send({"type": "http.response.body", "body": b""})


class Service:
    def __init__(self, models: Sequence[Served], batcher: Batcher, limits: Limits) -> None:
        self._models, self._batcher, self._limits = models, batcher, limits
        self.requests = self._bytes = 0  # that are accepted and not yet answered

    def app(self) -> Starlette:
        endpoints: dict[str, Endpoint] = {
            "/": self._page,
            "/models": self._list,
            "/process": self._process,
            "/analyse": self._process,
            "/query": self._process,
            "/weblicht/{step}": self._weblicht,
        }
        methods = ["GET", "POST"]
        routes = [Route(at, self._guarded(own), methods=methods) for at, own in endpoints.items()]
        sharing = Middleware(
            CORSMiddleware, allow_origins=self._limits.origins, allow_methods=methods
        )
        return Starlette(routes=routes, middleware=[sharing] if self._limits.origins else [])

    def _guarded(self, endpoint: Endpoint) -> Endpoint:
        async def guarded(request: Request) -> Response:
            try:
                self._check_origin(request)
                return await endpoint(request)
            except ClientDisconnect:
                return Response(status_code=499)
            except BistError as error:
                status = 500 if isinstance(error, WorkerDied) else getattr(error, "status", 400)
                headers = {"X-Content-Type-Options": "nosniff"}
                headers |= {"Retry-After": "1"} if status == 503 else {}
                return _Refused(
                    f"{error if isinstance(error, NoModel) else error.cause}\n", status, headers
                )
            except Exception as error:
                logger.error("a request failed with %s", type(error).__name__)  # its text may quote
                return PlainTextResponse("the server failed on this request\n", 500)

        return guarded

    def _check_origin(self, request: Request) -> None:
        """A browser sends a form to any address. A page may also point its own name at ours."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        allowed = self._limits.origins
        if "*" in allowed:
            return
        hosts = {origin.partition("://")[2] for origin in allowed}
        if self._limits.is_loopback and host not in hosts and not names_loopback(host):
            raise Refusal(403, f"the name {quote(host)} is not this server's; see --allow-origin")
        if origin and origin not in allowed and origin.partition("://")[2] != host:
            raise Refusal(403, f"pages of {quote(origin)} have no access; see --allow-origin")

    async def _page(self, request: Request) -> Response:
        content = page.front_page(self._models, self._limits.max_bytes)
        return HTMLResponse(content, headers={"Content-Security-Policy": _POLICY})

    async def _list(self, request: Request) -> Response:
        models = {model.name: model.components for model in self._models}
        return _json({"models": models, "default_model": self._models[0].name})

    async def _weblicht(self, request: Request) -> Response:
        raise BistError("/weblicht is not offered; use /process")

    async def _process(self, request: Request) -> Response:
        """A request counts, with its bytes so far, until its answer is made."""
        with ExitStack() as accepted:
            self._admit(
                accepted, declared := int(request.headers.get("content-length") or 0), 1, declared
            )
            try:
                body = await asyncio.wait_for(
                    self._body(request, accepted, declared), _BODY_SECONDS
                )
            except asyncio.TimeoutError:
                raise Refusal(408, f"the request took over {_BODY_SECONDS} s to arrive") from None
            return await self._answer(request, body, accepted)

    def _admit(self, accepted: ExitStack, size: int, requests: int, more: int) -> None:
        """`size` is the whole body's so far, of which `more` is new."""
        limits = self._limits
        if size > limits.max_bytes:
            raise Refusal(413, f"the request is over the limit of {limits.max_bytes:,} bytes")
        is_crowded = size > _QUICK_BYTES and self._bytes + more > _LONG_REQUESTS * limits.max_bytes
        if is_crowded or self.requests + requests > limits.max_requests:
            raise Refusal(503, "too many requests are waiting; try again soon")
        self._count(requests, more)
        accepted.callback(self._count, -requests, -more)

    def _count(self, requests: int, size: int) -> None:
        self.requests, self._bytes = self.requests + requests, self._bytes + size

    async def _body(self, request: Request, accepted: ExitStack, counted: int) -> bytes:
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > min(counted + _QUICK_BYTES, self._limits.max_bytes):
                self._admit(accepted, len(body), 0, len(body) - counted)
                counted = len(body)
        return bytes(body)

    async def _answer(self, request: Request, body: bytes, accepted: ExitStack) -> Response:
        async def aside(function: Callable[..., Result], *arguments: Any) -> Result:
            is_quick = len(body) < _QUICK_BYTES
            return (
                function(*arguments) if is_quick else await asyncio.to_thread(function, *arguments)
            )

        content_type, query = request.headers.get("content-type", ""), request.scope["query_string"]
        parameters = await aside(protocol.parameters_of, query, content_type, body)
        data, path = protocol.data_of(parameters), request.scope["path"]
        if path == "/query":
            return _json(await asyncio.to_thread(page.found, parameters.get("request", ""), data))
        model, language = protocol.chosen_model(parameters.get("model", ""), self._models)
        if path == "/analyse":
            return await self._for_page(data, model, language, "again" in parameters, accepted)
        task = protocol.task_of(parameters, model, language)
        job = self._batcher.submit(chunks_of(task, model, await aside(normalize, "NFC", data)))
        result = await aside(result_of, task, await _unless_abandoned(request, job.done))
        content = {
            "model": model.name,
            "acknowledgements": model.acknowledgements,
            "result": result,
        }
        return await aside(_json, content)

    async def _for_page(
        self, data: str, model: Served, language: str | None, again: bool, accepted: ExitStack
    ) -> Response:
        """Lines of JSON: the words that are done so far, and at last the result or the fault."""
        if not (task := await asyncio.to_thread(page.task_for, data, model, language, again)):
            return _json(await asyncio.to_thread(page.shown_as_given, data))
        chunks, same_chunks = tee(chunks_of(task, model, data))
        job, still_accepted = self._batcher.submit(chunks), accepted.pop_all()

        async def lines() -> AsyncIterator[str]:
            with still_accepted:
                still_accepted.callback(job.done.cancel)
                while not (await asyncio.wait([job.done], timeout=_PROGRESS_SECONDS))[0]:
                    yield json.dumps({"done": job.words_done}) + "\n"
                try:
                    shown = await asyncio.to_thread(
                        page.shown_parse, data, same_chunks, job.done.result()
                    )
                except BistError as error:
                    shown = {"fault": str(error) if isinstance(error, NoModel) else error.cause}
                yield json.dumps(shown)

        return StreamingResponse(lines(), media_type="application/x-ndjson")


async def _unless_abandoned(request: Request, work: "asyncio.Future[Result]") -> Result:
    gone = asyncio.ensure_future(request.receive())  # once the body is read, only its end can come
    try:
        both: list[asyncio.Future[Any]] = [work, gone]
        await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise ClientDisconnect
        return work.result()
    finally:
        work.cancel()
        gone.cancel()


def _json(content: Any) -> Response:
    """TEITOK finds the result by a pattern that needs the space, and decodes no \\u."""
    return Response(json.dumps(content, ensure_ascii=False), media_type="application/json")


def names_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or "localhost"
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
