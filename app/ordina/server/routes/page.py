"""The browser page at `/`, and its static files."""

from html import escape
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse, HTMLResponse

from ordina.server.middleware.access import PAGE_PATH

router = APIRouter(include_in_schema=False)

STATIC_DIRECTORY = Path(__file__).parents[1] / "static"
# Plotly adds its rules to an empty <style> element, whose content this hash allows.
_EMPTY_STYLE_HASH = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
PAGE_SECURITY_POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'self' {_EMPTY_STYLE_HASH}; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {"Content-Security-Policy": PAGE_SECURITY_POLICY, "X-Content-Type-Options": "nosniff"}
_MEDIA_TYPES = {".css": "text/css", ".csv": "text/csv", ".js": "text/javascript", ".svg": "image/svg+xml"}


def _list_static_files() -> dict[str, Path]:
    """Return every file that may be served, by its path under `PAGE_PATH`. Plotly's is found without importing it."""
    paths = (path for path in STATIC_DIRECTORY.rglob("*") if path.suffix in _MEDIA_TYPES)
    plotly_spec = find_spec("plotly")
    assert plotly_spec is not None
    assert plotly_spec.origin is not None
    plotly_path = Path(plotly_spec.origin).with_name("package_data") / "plotly.min.js"
    return {path.relative_to(STATIC_DIRECTORY).as_posix(): path for path in paths} | {plotly_path.name: plotly_path}


_STATIC_FILES = _list_static_files()
_PAGE = (STATIC_DIRECTORY / "index.html").read_text(encoding="utf-8")


@router.get("/")
async def get_page(request: Request) -> HTMLResponse:
    """Set the base URL, against which the page resolves every path, to the service's prefix."""
    base_element = f'<base href="{escape(request.scope.get("root_path", ""))}/">'
    return HTMLResponse(
        _PAGE.replace('<base href="/">', base_element), headers=_HEADERS | {"Cache-Control": "no-cache"}
    )


@router.get(PAGE_PATH + "/{name:path}")
async def get_static_file(name: str) -> FileResponse:
    if (path := _STATIC_FILES.get(name)) is None:
        raise HTTPException(404)
    # The page's modules must match each other after an upgrade; only the large library is cached.
    cache_control = "no-cache" if path.is_relative_to(STATIC_DIRECTORY) else "max-age=86400"
    return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix], headers=_HEADERS | {"Cache-Control": cache_control})
