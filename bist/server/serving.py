"""Starting the server, and ending it once all accepted requests are answered."""

import asyncio
import logging
import signal
import socket
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from ipaddress import ip_address

import uvicorn

from bist.core.errors import BistError, quote
from bist.parsing.choosing import can_run_multilingual
from bist.parsing.models import AUTO, MULTILINGUAL, Runtime, packaged_names
from bist.server.app import Service
from bist.server.batching import Batcher
from bist.server.limits import Limits
from bist.server.protocol import ServedModel

logger = logging.getLogger(__name__)

_SECONDS_TO_READ = 5  # at the end, clients get so long to read their last answers


def serve(
    model_names: Sequence[str],
    runtime: Runtime,
    *,
    host: str,
    port: int,
    jobs: int,
    max_bytes: int,
    max_requests: int,
    origins: Sequence[str],
) -> None:
    """Answer requests until SIGTERM or Ctrl-C. Without names, offer all models that can run."""
    if min(max_bytes, max_requests) < 1 or not 0 <= port < 65536:
        raise BistError("--max-bytes and --max-requests must be positive, and --port below 65536")
    models = _served_models(model_names or _runnable_models(runtime), runtime)
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    origins = [origin.rstrip("/") for origin in origins]
    limits = Limits(max_bytes, max_requests, origins, ip_address(address).is_loopback)
    if not limits.is_loopback:
        logger.warning("anyone who reaches %s can use this server: it has no passwords", address)

    # Models that were asked for are opened now, so that a bad one shows at once.
    first_models = [model.source for model in models if model.source] if model_names else []
    with listener, closing(Batcher(jobs, first_models)) as batcher:
        service = Service(models, batcher, limits)
        # The access log would hold the text of each GET.
        config = uvicorn.Config(
            service.app(), access_log=False, log_level="critical", lifespan="off"
        )
        server = uvicorn.Server(config)
        # Once it is done, uvicorn passes the signal on to this handler.
        signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
        url_host = f"[{address}]" if listener.family == socket.AF_INET6 else address
        names = ", ".join(model.name for model in models)
        logger.info("serving %s at http://%s:%d", names, url_host, port)
        asyncio.run(_run(server, listener, batcher, service))


def _runnable_models(runtime: Runtime) -> list[str]:
    names = [AUTO, *packaged_names()]
    return [name for name in names if name != MULTILINGUAL or can_run_multilingual(runtime)]


def _served_models(names: Sequence[str], runtime: Runtime) -> list[ServedModel]:
    models = [ServedModel.of(name, runtime) for name in dict.fromkeys(names)]
    for name, count in Counter(model.name for model in models).items():
        if count > 1:
            raise BistError(f"two models would be called {quote(name)}; rename one's file")
    return models


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise BistError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    return listener


async def _run(
    server: uvicorn.Server, listener: socket.socket, batcher: Batcher, service: Service
) -> None:
    async def drop_stalled_clients() -> None:
        """A client that never reads its answer must not keep the server from ending."""
        while not server.should_exit or service.load.requests:
            await asyncio.sleep(0.2)
        await asyncio.sleep(_SECONDS_TO_READ)
        for connection in list(server.server_state.connections):
            connection.transport.abort()

    background = asyncio.gather(batcher.run(), drop_stalled_clients())
    try:
        await server.serve([listener])
    finally:
        background.cancel()
        with suppress(asyncio.CancelledError):
            await background
