"""Starting the server, and ending it once all accepted requests are answered."""

import asyncio
import logging
import signal
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from ipaddress import ip_address

import uvicorn

from bist.core.errors import BistError, quote
from bist.parsing.choosing import can_run_multilingual
from bist.parsing.models import AUTO, MULTILINGUAL, Runtime, packaged_names
from bist.server.app import Limits, Service
from bist.server.batching import Batcher
from bist.server.protocol import Served

logger = logging.getLogger(__name__)

_SECONDS_TO_READ = 5  # that the last answers get, once the server is to end


def serve(
    named: Sequence[str],
    runtime: Runtime,
    host: str,
    port: int,
    jobs: int,
    max_bytes: int,
    max_requests: int,
    origins: Sequence[str],
) -> None:
    if min(max_bytes, max_requests) < 1 or not 0 <= port < 1 << 16:
        raise BistError("--max-bytes and --max-requests must be positive, and --port below 65536")
    can_run = (n for n in packaged_names() if n != MULTILINGUAL or can_run_multilingual(runtime))
    models = [Served.of(name, runtime) for name in dict.fromkeys(named or [AUTO, *can_run])]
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

    first = [model.source for model in models if model.source and named]
    with listener, closing(Batcher(jobs, first)) as batcher:
        service = Service(models, batcher, limits)
        # The access log would hold the text of each GET.
        config = uvicorn.Config(
            service.app(), access_log=False, log_level="critical", lifespan="off"
        )
        server = uvicorn.Server(config)
        # Once it is done, uvicorn passes the signal on to this handler.
        signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
        shown = f"[{address}]" if family == socket.AF_INET6 else address
        logger.info("serving %s at http://%s:%d", ", ".join(names), shown, port)
        asyncio.run(_run(server, listener, batcher, service))


async def _run(
    server: uvicorn.Server, listener: socket.socket, batcher: Batcher, service: Service
) -> None:
    async def drop_stalled_clients() -> None:
        while not server.should_exit or service.requests:
            await asyncio.sleep(0.2)
        await asyncio.sleep(_SECONDS_TO_READ)
        for connection in list(server.server_state.connections):
            connection.transport.abort()

    beside = asyncio.gather(batcher.run(), drop_stalled_clients())
    try:
        await server.serve([listener])
    finally:
        beside.cancel()
        with suppress(asyncio.CancelledError):
            await beside
