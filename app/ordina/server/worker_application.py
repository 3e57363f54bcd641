"""The application behind `ordina worker --port`: health probes and metrics, and no other route."""

from fastapi import FastAPI

from ordina.jobs.service import JobService
from ordina.server.lifespan import DISABLED_TELEMETRY, run_job_service
from ordina.server.middleware.access import AccessMiddleware
from ordina.server.problems import add_exception_handlers, create_not_ready_error
from ordina.server.routes.operations import get_health, get_metrics
from ordina.server.settings import Settings


def create_worker_app(jobs: JobService, settings: Settings) -> FastAPI:
    app = FastAPI(openapi_url=None, telemetry=DISABLED_TELEMETRY, lifespan=run_job_service)
    app.state.jobs, app.state.has_failed = jobs, False

    async def get_readiness() -> dict[str, str]:
        if not jobs.has_active_worker:
            detail = "The worker holds no lease: it is starting or stopping, or cannot reach the database."
            raise create_not_ready_error(detail)
        return {"status": "ready"}

    app.add_api_route("/healthz", get_health)
    app.add_api_route("/readyz", get_readiness)
    app.add_api_route("/metrics", get_metrics)
    add_exception_handlers(app)
    app.add_middleware(AccessMiddleware, settings.get_owners(), settings.allow_anonymous)
    return app
