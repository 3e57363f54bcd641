"""The FastAPI application factory."""

from functools import cache, partial

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from ordina import __version__
from ordina.analyses.catalog import ANALYSES
from ordina.jobs.service import JobService
from ordina.server.admission import Admission, AdmissionMiddleware
from ordina.server.lifespan import DISABLED_TELEMETRY, run_job_service
from ordina.server.middleware.access import STATIC_PATH, AccessMiddleware
from ordina.server.middleware.dispatch import DirectDispatchMiddleware
from ordina.server.middleware.observability import ObservabilityMiddleware
from ordina.server.middleware.prefix import PrefixMiddleware
from ordina.server.openapi import build_openapi_document
from ordina.server.openapi_clients import adapt_for_generators, add_download_routes
from ordina.server.problems import add_exception_handlers
from ordina.server.routes import datasets, models, operations, page, swagger
from ordina.server.routes.analyses import add_measures_route, create_direct_route
from ordina.server.routes.jobs import add_job_routes
from ordina.server.settings import Settings

DESCRIPTION = """Distances between observations, ordinations, clusters and permutation tests.

Send a table, rankings or dissimilarities, as JSON or as a file. To upload a file, press **Try it out** and choose
`multipart/form-data` as the request body."""


def create_app(settings: Settings, *, worker: bool = False) -> FastAPI:
    """Create the application. With `worker`, it also runs jobs; a process can have only one worker."""
    admission = Admission(settings, settings.max_cache_bytes)
    jobs = JobService(settings, settings, settings.threads, runs_worker=worker, serves_requests=True)

    def admit_requests() -> None:
        admission.watchdog.reset_baseline()
        admission.ready.set()

    app = FastAPIOffline(
        title="Ordina",
        version=__version__,
        description=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        static_url=STATIC_PATH,
        redirect_slashes=False,
        telemetry=DISABLED_TELEMETRY,
        lifespan=partial(run_job_service, on_ready=admit_requests),
    )
    app.state.jobs, app.state.is_stopping, app.state.has_failed = jobs, lambda: False, False
    direct_routes = [create_direct_route(analysis) for analysis in ANALYSES] + [models.create_prediction_route()]
    app.routes.extend(direct_routes)
    add_measures_route(app)
    app.include_router(datasets.router)
    app.include_router(models.router)
    add_job_routes(app)
    app.include_router(operations.router)
    app.include_router(swagger.router)
    app.include_router(page.router)
    add_download_routes(app)
    app.state.get_swagger_document = cache(partial(build_openapi_document, app))
    app.openapi = cache(lambda: adapt_for_generators(app.state.get_swagger_document()))  # type: ignore[method-assign]
    add_exception_handlers(app)
    app.add_middleware(DirectDispatchMiddleware, direct_routes)
    app.add_middleware(AdmissionMiddleware, admission)
    app.add_middleware(AccessMiddleware, settings.get_owners(), settings.allow_anonymous)
    app.add_middleware(ObservabilityMiddleware)
    if prefix := settings.root_path.rstrip("/"):
        app.add_middleware(PrefixMiddleware, prefix)
    return app
