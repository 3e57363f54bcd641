"""Reading of JSON and multipart request bodies, and their conversion to a validated plan."""

import asyncio
import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from ordina.analyses.analysis import Analysis
from ordina.analyses.inputs.submission import Submission
from ordina.core.errors import InputError, format_value
from ordina.core.runtime.progress import OperationCancelledError, use_progress_monitor
from ordina.schemas.limits import Limits
from ordina.server.admission import get_reservation, run_in_thread
from ordina.server.body_stream import iterate_body, read_body
from ordina.server.monitors import InlineMonitor
from ordina.server.problems import ProblemError

JSON_MEDIA_TYPE, FORM_MEDIA_TYPE = "application/json", "multipart/form-data"
# A body below this size is parsed on the event loop, which is faster than dispatching it to a thread.
MAX_INLINE_BODY_BYTES = 4096
MAX_TINY_BODY_BYTES = 2**14
PARSED_BYTES_PER_BYTE = 12
MAX_FILE_COUNT = 8
MAX_FIELD_COUNT = 2000  # A list may be sent as one field per entry.
MAX_FIELD_BYTES = 2**25
COPY_CHUNK_BYTES = 2**22


class _FormParser(MultiPartParser):
    """Records the closing boundary. Without one, Starlette succeeds and drops the last field."""

    is_complete = False

    def on_end(self) -> None:
        self.is_complete = True


async def read_submission(request: Request, analysis: Analysis[Any]) -> Submission:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == JSON_MEDIA_TYPE:
        return Submission(json=await read_body(request))
    if media_type == FORM_MEDIA_TYPE and analysis.takes_files:
        return await _read_form(request)
    expected = f"{JSON_MEDIA_TYPE} or {FORM_MEDIA_TYPE}" if analysis.takes_files else JSON_MEDIA_TYPE
    raise ProblemError(
        415, "unsupported-media-type", f"Set Content-Type to {expected}, not {format_value(media_type)}."
    )


async def _read_form(request: Request) -> Submission:
    parser = _FormParser(
        request.headers,
        iterate_body(request),
        max_files=MAX_FILE_COUNT,
        max_fields=MAX_FIELD_COUNT,
        max_part_size=MAX_FIELD_BYTES,
    )
    # Files stay in memory, which is reserved, and never spill to disk.
    parser.spool_max_size = get_reservation(request).limits.max_body_bytes
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise InputError(f"The form cannot be read. {error.message}") from None
    submission = Submission()
    try:
        if not parser.is_complete:
            raise InputError("The form has no closing boundary, so it may be truncated. Send it again.")
        for name, value in form.multi_items():
            if isinstance(value, str):
                submission.fields.setdefault(name, []).append(value)
            elif name in submission.files:
                raise InputError(f"There are two files named {format_value(name)}. Send one.", field=name)
            elif value.size or value.filename:  # A browser sends a nameless, empty part for a file not chosen.
                submission.files[name] = await _read_upload(value)
                if name == "file":
                    submission.file_name = value.filename
    finally:
        await form.close()
    return submission


async def _read_upload(upload: UploadFile) -> bytes:
    """Copy a file in chunks, between which other requests run."""
    buffer = io.BytesIO()
    while buffer.write(await upload.read(COPY_CHUNK_BYTES)) == COPY_CHUNK_BYTES:
        await asyncio.sleep(0)
    return buffer.getvalue()


async def parse_submission[Parsed](
    request: Request, submission: Submission, parse: Callable[[Submission, Limits], Parsed]
) -> Parsed:
    """Reserve memory and apply `parse`, such as a planner, after the kernels have loaded."""
    reservation = get_reservation(request)
    limits = reservation.limits
    await reservation.admission.ready.wait()
    input_bytes = submission.byte_count + submission.dataset_bytes
    if submission.json is not None and input_bytes < MAX_INLINE_BODY_BYTES:
        with suppress(OperationCancelledError), use_progress_monitor(InlineMonitor()):
            return parse(submission, limits)
    if heavy := submission.is_heavy:
        parsing_bytes = await run_in_thread(request, lambda: submission.estimate_parsing_memory(limits), heavy=False)
        limits.validate_limit("memory_bytes", parsing_bytes)
    else:
        parsing_bytes = submission.byte_count * PARSED_BYTES_PER_BYTE
    await reservation.reserve_memory(parsing_bytes)
    return await run_in_thread(
        request, lambda: parse(submission, limits), heavy=heavy, tiny=input_bytes <= MAX_TINY_BODY_BYTES
    )
