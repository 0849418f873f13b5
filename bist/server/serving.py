"""Starting the server, and ending it once all accepted requests are answered."""

import asyncio
import logging
import signal
import socket
from collections.abc import Sequence
from contextlib import closing
from ipaddress import ip_address

import uvicorn

from bist.core.errors import BistError, quote
from bist.parsing.models import ModelSource
from bist.server.app import Limits, Service
from bist.server.batching import Batcher
from bist.server.formats import chunks_of
from bist.server.protocol import Served, task_of

logger = logging.getLogger(__name__)


def serve(
    sources: Sequence[ModelSource],
    host: str,
    port: int,
    jobs: int,
    max_bytes: int,
    max_requests: int,
    origins: Sequence[str],
) -> None:
    if min(max_bytes, max_requests) < 1 or not 0 <= port < 1 << 16:
        raise BistError("--max-bytes and --max-requests must be positive, and --port below 65536")
    models = list(map(Served.of, dict.fromkeys(sources)))
    names = [model.name for model in models]
    if twice := [name for name in names if names.count(name) > 1]:
        raise BistError(f"two models would be called {quote(twice[0])}; rename one's file")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise BistError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    address, port = listener.getsockname()[:2]
    origins = [origin.rstrip("/") for origin in origins]
    limits = Limits(max_bytes, max_requests, origins, ip_address(address).is_loopback)
    if not limits.is_loopback:
        logger.warning("anyone who reaches %s can use this server: it has no passwords", address)

    first = [next(chunks_of(task_of({}, model, None), "")) for model in models]
    with listener, closing(Batcher(jobs, first)) as batcher:
        app = Service(models, batcher, limits).app()
        # The access log would hold the text of each GET.
        config = uvicorn.Config(app, access_log=False, log_level="error", lifespan="off")
        server = uvicorn.Server(config)
        # Once it is done, uvicorn passes the signal on to this handler.
        signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
        shown = f"[{address}]" if family == socket.AF_INET6 else address
        logger.info("serving %s at http://%s:%d", ", ".join(names), shown, port)
        asyncio.run(_run(server, listener, batcher))


async def _run(server: uvicorn.Server, listener: socket.socket, batcher: Batcher) -> None:
    working = asyncio.ensure_future(batcher.run())
    try:
        await server.serve([listener])
    finally:
        working.cancel()
