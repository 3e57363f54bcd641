"""The Uvicorn server, extended with coalesced writes, a write timeout and an orderly shutdown."""

import asyncio
import math
import socket
import sys
import time
from contextlib import suppress
from typing import Any, cast

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from ordina.server.body_stream import STALL_CHECK_SECONDS
from ordina.server.settings import Settings

# Longer than the keep-alive timeout of common proxies, so that they never reuse a closed connection.
KEEP_ALIVE_SECONDS = 75
# The time for calls that are cancelled at shutdown to send their 503.
CANCELLATION_SECONDS = 2
# The event loop waits this long for the GIL each time it has released it. Python's default is 5 ms.
GIL_SWITCH_INTERVAL_SECONDS = 0.001
MAX_COALESCED_BYTES = 2**14


class _CoalescingTransport:
    """Sends small writes together, in the next iteration of the event loop.

    Uvicorn writes a response's headers and body separately, and each system call is a tenth of a small request's time.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._loop, self._pending = transport, asyncio.get_running_loop(), b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def is_closing(self) -> bool:
        return self._transport.is_closing()

    def write(self, data: bytes) -> None:
        if len(self._pending) + len(data) > MAX_COALESCED_BYTES:
            self._flush_pending()
            self._transport.write(data)
            return
        if not self._pending:
            self._loop.call_soon(self._flush_pending)
        self._pending += data

    def close(self) -> None:
        self._flush_pending()
        self._transport.close()

    def _flush_pending(self) -> None:
        data, self._pending = self._pending, b""
        if data and not self._transport.is_closing():
            self._transport.write(data)


class _HttpProtocol(HttpToolsProtocol):
    """Aborts a connection whose client has stopped reading, which ends its response and frees its memory."""

    _stall_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _CoalescingTransport(transport)))

    def pause_writing(self) -> None:
        super().pause_writing()
        self._abort_if_stalled(time.monotonic())

    def resume_writing(self) -> None:
        super().resume_writing()
        self._cancel_stall_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._cancel_stall_timer()

    def _abort_if_stalled(self, pause_time: float) -> None:
        reservation = self.scope.get("reservation")
        timeout = getattr(reservation, "stall_timeout", KEEP_ALIVE_SECONDS)
        if time.monotonic() - pause_time > timeout:
            self.transport.abort()
        else:
            self._stall_timer = self.loop.call_later(STALL_CHECK_SECONDS, self._abort_if_stalled, pause_time)

    def _cancel_stall_timer(self) -> None:
        if self._stall_timer:
            self._stall_timer.cancel()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, app: FastAPI, shutdown_seconds: float) -> None:
        super().__init__(config)
        self._app, self._shutdown_seconds = app, shutdown_seconds

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Requeue running jobs while open calls drain, and cancel the calls that outlast `shutdown_seconds`."""
        timer = asyncio.get_running_loop().call_later(self._shutdown_seconds, self._cancel_open_calls)
        await asyncio.gather(asyncio.to_thread(self._app.state.jobs.stop_worker), super().shutdown(sockets))
        timer.cancel()

    def _cancel_open_calls(self) -> None:
        for task in self.server_state.tasks:
            task.cancel()


def serve_app(app: FastAPI, settings: Settings, host: str, port: int) -> None:
    """Serve `app` until SIGINT or SIGTERM. Exit with status 1 if it fails to start."""
    config = uvicorn.Config(
        app,
        host=host,
        port=port,
        http=_HttpProtocol,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=math.ceil(settings.shutdown_seconds) + CANCELLATION_SECONDS,
    )
    server = _Server(config, app, settings.shutdown_seconds)
    # Requests that wait for a job return immediately, so that they do not delay the shutdown.
    app.state.is_stopping = lambda: server.should_exit
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
    with suppress(KeyboardInterrupt):
        server.run()
    if app.state.has_failed:
        raise SystemExit(1)
