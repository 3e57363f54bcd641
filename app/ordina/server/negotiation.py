"""Content negotiation, and rendering of a result in the negotiated format."""

from itertools import chain
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from ordina.analyses.analysis import Analysis, AnalysisOutput
from ordina.analyses.inputs.forms import get_model_properties, parse_list_field
from ordina.analyses.rendering import MEDIA_TYPES, OutputFormat, select_output_format, write_output
from ordina.core.errors import InputError, format_value, format_values
from ordina.schemas.figures import FigureOptions
from ordina.server.problems import ProblemError

MAX_BUFFERED_BYTES = 2**20
# Reports and plots contain user text, so the browser may run no script and fetch no resource.
RESULT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Swagger UI displays these formats. It offers a link for the others only if they are attachments.
INLINE_FORMATS = ("json", "csv", "png", "svg")
DEFAULT_FORMAT = OutputFormat()


def negotiate_format(request: Request, analysis: Analysis[Any]) -> OutputFormat:
    """Select the format from the `format` parameter or else from `Accept`, and parse the figure options."""
    accept = ",".join(request.headers.getlist("accept")) or "*/*"
    if not request.scope["query_string"] and accept in ("*/*", MEDIA_TYPES["json"]):
        return DEFAULT_FORMAT
    query, schemas = request.query_params, get_model_properties(FigureOptions)
    for name in query.keys() - {"format", *schemas}:
        names = format_values(["format", *schemas], len(schemas) + 1)
        raise InputError(f"The query takes {names}, not {format_value(name)}. Options go in the body.", field=name)
    options = {
        name: parse_list_field(name, texts, schema["items"]) if "items" in schema else texts[-1]
        for name, schema in schemas.items()
        if (texts := list(filter(None, query.getlist(name))))
    }
    format_name = query.get("format") or _select_accepted_format(accept, analysis.formats)
    return select_output_format(analysis, format_name, options)


def _select_accepted_format(accept: str, formats: list[str]) -> str:
    """Return the format that `accept` ranks highest: by quality, then specificity, then position."""
    preferences = {}
    for position, entry in enumerate(accept.lower().replace(" ", "").split(",")):
        media_range, *parameters = entry.split(";")
        quality = next((parameter[2:] for parameter in parameters if parameter.startswith("q=")), "1")
        weight = float(quality) if quality.replace(".", "", 1).isdecimal() else 1.0
        preferences[media_range] = (weight, "*" not in media_range, -position)

    def get_preference(name: str) -> tuple[float, bool, int]:
        ranges = [MEDIA_TYPES[name], MEDIA_TYPES[name].split("/")[0] + "/*", "*/*"]
        if name == "npy":
            ranges.insert(1, "application/octet-stream")
        return next((preferences[key] for key in ranges if key in preferences), (0.0, False, 0))

    best = max(formats, key=get_preference)
    if not get_preference(best)[0]:
        available = ", ".join(MEDIA_TYPES[name] for name in formats)
        raise ProblemError(406, "not-acceptable", f"Accept must allow one of {available}.", {"Vary": "Accept"})
    return best


def render_response(analysis: Analysis[Any], output: AnalysisOutput, output_format: OutputFormat) -> Response:
    """Render the first `MAX_BUFFERED_BYTES` here, so that a writer's error precedes the status, and stream the rest."""
    format_name, chunks = output_format.format, iter(write_output(analysis, output, output_format))
    disposition = "inline" if format_name in INLINE_FORMATS else "attachment"
    headers = {"Vary": "Accept", "Content-Disposition": f'{disposition}; filename="{analysis.name}.{format_name}"'}
    if model_id := output.result.get("model_id"):
        headers["Ordina-Model-Id"] = model_id
    if format_name != "json":
        headers |= {"Content-Security-Policy": RESULT_SECURITY_POLICY, "X-Content-Type-Options": "nosniff"}
        if codes := dict.fromkeys(warning["code"] for warning in output.result["warnings"]):
            headers["Ordina-Warnings"] = ", ".join(codes)
    buffered_chunks, byte_count = [], 0
    for chunk in chunks:
        buffered_chunks.append(chunk)
        if (byte_count := byte_count + len(chunk)) > MAX_BUFFERED_BYTES:
            return StreamingResponse(chain(buffered_chunks, chunks), 200, headers, MEDIA_TYPES[format_name])
    return Response(b"".join(buffered_chunks), 200, headers, MEDIA_TYPES[format_name])
