"""The HTTP client, which has the methods and result types of the in-process functions."""

import io
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self
from urllib.parse import quote

import httpx

from ordina import __version__
from ordina.analyses.analysis import Analysis, AnalysisOutput
from ordina.analyses.inputs.submission import Submission
from ordina.analyses.inspect import INSPECT
from ordina.analyses.models import PREDICTION
from ordina.analyses.rendering import MEDIA_TYPES
from ordina.core.errors import InputError, LimitError
from ordina.io.serialization import deserialize_document
from ordina.library.arguments import build_query_submission, build_submission
from ordina.library.errors import ServiceError
from ordina.library.functions import ANALYSIS_BY_FUNCTION_NAME, describe_function
from ordina.library.progress import open_progress_bar
from ordina.library.results import Result, create_result
from ordina.schemas.jobs import UNFINISHED_STATUSES

MAX_RETRY_DELAY_SECONDS = 30
_BINARY_RESULT = {"Accept": MEDIA_TYPES["binary"]}
_POLL_HEADERS = {"Prefer": "wait=1"}


class Client:
    """A connection to an Ordina service. It has a method for each analysis function of the `ordina` package.

    A call that the service estimates too slow for a direct request is sent as a job, which is deleted once its
    result has arrived. The methods also take `dataset` (an id, in place of `data`), `save_model` and `use_job`.

    Parameters
    ----------
    url : str
        The service's base URL, including any path prefix.
    api_key : str, optional
    max_retries : int
        How often a 503 response is retried. A job submission, which carries an idempotency key, and a request that
        only reads are also retried after a connection failure.
    **httpx_options
        Passed to `httpx.Client`, such as ``timeout`` or ``verify``.

    Examples
    --------
    >>> with ordina.Client("http://localhost:8000") as client:  # doctest: +SKIP
    ...     result = client.fit_nmds("meadows.csv", metric="bray_curtis")
    """

    def __init__(self, url: str, api_key: str | None = None, *, max_retries: int = 5, **httpx_options: Any) -> None:
        httpx_options.setdefault("timeout", httpx.Timeout(600, connect=10))
        self._http, self._max_retries = httpx.Client(base_url=url, **httpx_options), max_retries
        self._http.headers["User-Agent"] = f"ordina/{__version__}"
        if api_key:
            self._http.headers["Authorization"] = f"Bearer {api_key}"

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, name: str) -> Callable[..., Result]:
        if name not in ANALYSIS_BY_FUNCTION_NAME:
            raise AttributeError(f"Client has no method {name!r}.", name=name, obj=self)
        analysis = ANALYSIS_BY_FUNCTION_NAME[name]

        def run_analysis(
            data: Any = None, *, use_job: bool = False, show_progress: bool | None = None, **options: Any
        ) -> Result:
            output = self._run_submission(analysis, build_submission(analysis, data, options), use_job, show_progress)
            model_id = output.result.get("model_id")
            return create_result(analysis, output, self.get_model(model_id) if model_id else None)

        method = vars(self)[name] = describe_function(run_analysis, analysis)
        return method

    def __dir__(self) -> list[str]:
        return list({*super().__dir__(), *ANALYSIS_BY_FUNCTION_NAME})

    def create_dataset(self, data: Any, *, metadata: Any = None, **reading_options: Any) -> str:
        """Store a table and its metadata on the service, and return the id to pass as `dataset`."""
        submission = build_submission(INSPECT, data, {"metadata": metadata, **reading_options})
        return str(self._post_submission("/v1/datasets", submission).json()["id"])

    def delete_dataset(self, dataset_id: str) -> None:
        self._send_request("DELETE", f"/v1/datasets/{quote(dataset_id, safe='')}")

    def get_model(self, model_id: str) -> RemoteModel:
        """Return a handle to a model that a call with `save_model=True` stored."""
        return RemoteModel(self, model_id)

    def _run_submission(
        self, analysis: Analysis[Any], submission: Submission, use_job: bool, show_progress: bool | None
    ) -> AnalysisOutput:
        if not (use_job and analysis.has_jobs):
            try:
                return _decode_output(self._post_submission(analysis.path, submission, _BINARY_RESULT))
            except LimitError as error:
                if error.limit_name != "max_direct_seconds" or not analysis.has_jobs:
                    raise
        headers = {"Idempotency-Key": str(uuid.uuid4())} | _POLL_HEADERS
        return self._wait_for_job(
            self._post_submission(f"{analysis.path}/jobs", submission, headers).json(), show_progress
        )

    def _wait_for_job(self, job: dict[str, Any], show_progress: bool | None) -> AnalysisOutput:
        """Follow a job to its result. An interrupt deletes the job; a lost connection leaves it to finish."""
        path = f"/v1/jobs/{job['id']}"
        try:
            with open_progress_bar(show_progress) as bar:
                while job["status"] in UNFINISHED_STATUSES:
                    bar.report_progress(**job["progress"])
                    job = self._send_request("GET", path, headers=_POLL_HEADERS).json()
            if job["error"]:
                raise _convert_problem(job["error"])
            output = _decode_output(self._send_request("GET", f"{path}/result", headers=_BINARY_RESULT))
        except KeyboardInterrupt:
            self._discard_job(path)
            raise
        except httpx.TransportError as error:
            error.add_note(f"The job continues on the service, at {path}.")
            raise
        self._discard_job(path)
        return output

    def _discard_job(self, path: str) -> None:
        with suppress(httpx.TransportError):  # An undeleted job expires.
            self._http.delete(path)

    def _post_submission(
        self, path: str, submission: Submission, headers: dict[str, str] | None = None
    ) -> httpx.Response:
        if submission.json is not None:
            headers = {"Content-Type": MEDIA_TYPES["json"], **(headers or {})}
            return self._send_request("POST", path, headers=headers, content=submission.json)
        parts: list[Any] = [(name, (None, text)) for name, texts in submission.fields.items() for text in texts]
        parts += [(name, (name, content)) for name, content in submission.files.items()]
        return self._send_request("POST", path, headers=headers, files=parts)

    def _send_request(
        self, method: str, path: str, headers: dict[str, str] | None = None, **body: Any
    ) -> httpx.Response:
        is_idempotent = method == "GET" or "Idempotency-Key" in (headers or {})
        attempt = 0
        while True:
            can_retry, delay = attempt < self._max_retries, 0.25 * 2**attempt
            try:
                response = self._http.request(method, path, headers=headers, **body)
            except httpx.TransportError:
                if not (can_retry and is_idempotent):
                    raise
            else:
                if response.is_success:
                    return response
                if not (can_retry and response.status_code == httpx.codes.SERVICE_UNAVAILABLE):
                    raise _convert_response(response)
                retry_after = response.headers.get("Retry-After", "")
                delay = int(retry_after) if retry_after.isdecimal() else delay
            time.sleep(min(delay, MAX_RETRY_DELAY_SECONDS))
            attempt += 1


class RemoteModel:
    """A model that is stored on the service."""

    def __init__(self, client: Client, model_id: str) -> None:
        self.id, self._client, self._path = model_id, client, f"/v1/models/{quote(model_id, safe='')}"

    def predict(self, queries: Any, **reading_options: Any) -> Result:
        """Apply the model to new rows, as `Model.predict` does."""
        submission = build_query_submission(queries, reading_options)
        response = self._client._post_submission(f"{self._path}/predict", submission, _BINARY_RESULT)
        return create_result(PREDICTION, _decode_output(response))

    def delete(self) -> None:
        self._client._send_request("DELETE", self._path)


def _decode_output(response: httpx.Response) -> AnalysisOutput:
    return AnalysisOutput(**deserialize_document(io.BytesIO(response.content)))


def _convert_response(response: httpx.Response) -> Exception:
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        return _convert_problem(response.json())
    return ServiceError(
        f"{response.url} answered {response.status_code} {response.reason_phrase}.", response.status_code
    )


def _convert_problem(problem: dict[str, Any]) -> Exception:
    """Return the exception that the same input raises in process, or else a `ServiceError`."""
    if problem["status"] != httpx.codes.UNPROCESSABLE_ENTITY:
        return ServiceError(problem["detail"], problem["status"], problem["type"])
    if problem["type"].endswith(":past-limit"):
        limit_name = next((cause["limit"] for cause in problem["errors"] if "limit" in cause), None)
        error: InputError = LimitError(problem["detail"], limit_name=limit_name)
    else:
        error = InputError(problem["detail"])
    error.errors = problem["errors"] or error.errors
    return error
