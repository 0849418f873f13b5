"""The HTTP side: routes, limits, and who may ask."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from bist.core.errors import BistError, quote
from bist.parsing.workers import WorkerDied
from bist.server import page, protocol
from bist.server.batching import Batcher
from bist.server.formats import chunks_of, result_of
from bist.server.protocol import Refusal, Served

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
Endpoint = Callable[[Request], Awaitable[Response]]

_BODY_SECONDS = 60  # that a client may take to send it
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


class Service:
    def __init__(self, models: Sequence[Served], batcher: Batcher, limits: Limits) -> None:
        self._models, self._batcher, self._limits = models, batcher, limits
        self._requests = self._bytes = 0

    def app(self) -> Starlette:
        endpoints: dict[str, Endpoint] = {
            "/": self._page,
            "/models": self._list,
            "/process": self._process,
            "/analyse": self._process,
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
                return PlainTextResponse(f"{error}\n", status, headers)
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
        limits, declared = self._limits, request.headers.get("content-length")
        size = limits.max_bytes if "transfer-encoding" in request.headers else int(declared or 0)
        self._check_size(size)
        is_crowded = size > _QUICK_BYTES and self._bytes + size > _LONG_REQUESTS * limits.max_bytes
        if is_crowded or self._requests >= limits.max_requests:
            raise Refusal(503, "too many requests are waiting; try again soon")
        self._requests, self._bytes = self._requests + 1, self._bytes + size
        try:
            try:
                body = await asyncio.wait_for(self._body(request), _BODY_SECONDS)
            except asyncio.TimeoutError:
                raise Refusal(408, f"the request took over {_BODY_SECONDS} s to arrive") from None
            return await self._answer(request, body)
        finally:
            self._requests, self._bytes = self._requests - 1, self._bytes - size

    def _check_size(self, size: int) -> None:
        if size > self._limits.max_bytes:
            raise Refusal(413, f"the request is over the limit of {self._limits.max_bytes:,} bytes")

    async def _body(self, request: Request) -> bytes:
        body = bytearray()
        async for part in request.stream():
            body += part
            self._check_size(len(body))
        return bytes(body)

    async def _answer(self, request: Request, body: bytes) -> Response:
        async def aside(function: Callable[..., Result], *arguments: Any) -> Result:
            is_quick = len(body) < _QUICK_BYTES
            return (
                function(*arguments) if is_quick else await asyncio.to_thread(function, *arguments)
            )

        content_type, query = request.headers.get("content-type", ""), request.scope["query_string"]
        parameters = await aside(protocol.parameters_of, query, content_type, body)
        model, language = protocol.chosen_model(parameters.get("model", ""), self._models)
        if is_for_page := request.scope["path"] == "/analyse":
            parameters |= dict.fromkeys({*model.components, "confidence"} - {"tokenizer"}, "")
        task = protocol.task_of(parameters, model, language)
        chunks = chunks_of(task, await aside(protocol.data_of, parameters))
        parts = await _unless_abandoned(request, self._batcher.submit(chunks))
        result = await aside(result_of, task, parts)
        content = {
            "model": model.name,
            "acknowledgements": model.acknowledgements,
            "result": result,
        }
        if is_for_page:
            content |= await asyncio.to_thread(page.shown, result)
        return await aside(_json, content)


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
