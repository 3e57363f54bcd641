"""Startup and shutdown of an application's job service."""

import asyncio
import logging
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.telemetry import TelemetryConfig

logger = logging.getLogger(__name__)

DISABLED_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}


@asynccontextmanager
async def run_job_service(app: FastAPI, on_ready: Callable[[], None] = lambda: None) -> AsyncIterator[None]:
    """Start `app.state.jobs` in the background, so that /healthz answers while the kernels compile.

    `on_ready` is then called on the event loop. If the start fails, `app.state.has_failed` is set and the server stops.
    """
    loop = asyncio.get_running_loop()

    def start_service() -> None:
        try:
            app.state.jobs.start()
        except Exception:
            logger.exception("The service could not start")
            app.state.has_failed = True
            signal.raise_signal(signal.SIGTERM)
        else:
            loop.call_soon_threadsafe(on_ready)
            logger.info("Ready")

    threading.Thread(target=start_service, daemon=True).start()
    yield
    await asyncio.to_thread(app.state.jobs.close)
