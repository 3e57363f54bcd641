"""The commands that run the service. Each imports its dependencies when called, so other commands start quickly."""

import argparse
import json
import logging
import signal
import threading
from contextlib import closing, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ordina.server.settings import Settings

logger = logging.getLogger(__name__)


def add_server_commands(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add one subparser per command. Each sets `run` to a function of the parsed arguments."""
    serve = commands.add_parser("serve", help="start the service")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    serve.add_argument("--no-worker", action="store_true", help="accept jobs, but leave them to `ordina worker`")
    serve.set_defaults(run=run_server)
    worker = commands.add_parser("worker", help="run jobs, and accept no requests")
    worker.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    worker.add_argument("--port", type=int, help="serve /healthz, /readyz and /metrics on this port (default: none)")
    worker.set_defaults(run=run_worker)
    commands.add_parser("compile", help="compile the kernels ahead of a start").set_defaults(run=compile_kernels)
    commands.add_parser("openapi", help="print the OpenAPI document").set_defaults(run=print_openapi)


def _configure_process() -> Settings:
    """Load the settings, and configure logging and SIGTERM. Exit if an environment variable is invalid."""
    from pydantic import ValidationError

    from ordina.jobs.logs import configure_logging
    from ordina.server.settings import Settings

    try:
        settings = Settings()
    except ValidationError as exception:
        messages = (f"ORDINA_{str(error['loc'][0]).upper()}: {error['msg']}" for error in exception.errors())
        raise SystemExit("\n".join(messages)) from None
    configure_logging(settings.log_level)
    # The default action would skip the exit handlers, which remove temporary files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return settings


def _validate_host(host: str, settings: Settings) -> None:
    from ordina.server.middleware.access import REMOTE_ACCESS_HINT, is_loopback

    if not (is_loopback(host) or settings.api_keys or settings.allow_anonymous):
        raise SystemExit(f"ordina: without API keys the service binds only to loopback. {REMOTE_ACCESS_HINT}")


def run_server(arguments: argparse.Namespace) -> None:
    from ordina.server.application import create_app
    from ordina.server.http_server import serve_app

    settings = _configure_process()
    _validate_host(arguments.host, settings)
    logger.info("Starting on http://%s:%d; Swagger UI is at /docs", arguments.host, arguments.port)
    serve_app(create_app(settings, worker=not arguments.no_worker), settings, arguments.host, arguments.port)


def run_worker(arguments: argparse.Namespace) -> None:
    from ordina.jobs.service import JobService

    settings = _configure_process()
    jobs = JobService(settings, settings, settings.threads, runs_worker=True, serves_requests=False)
    if arguments.port is None:
        with suppress(KeyboardInterrupt), closing(jobs):
            jobs.start()
            logger.info("Ready")
            threading.Event().wait()
    else:
        from ordina.server.http_server import serve_app
        from ordina.server.worker_application import create_worker_app

        _validate_host(arguments.host, settings)
        serve_app(create_worker_app(jobs, settings), settings, arguments.host, arguments.port)


def compile_kernels(_: argparse.Namespace) -> None:
    from ordina.jobs.warmup import initialize_compute_process

    initialize_compute_process(_configure_process().threads)


def print_openapi(_: argparse.Namespace) -> None:
    from ordina.server.application import create_app

    print(json.dumps(create_app(_configure_process()).openapi(), indent=2))
