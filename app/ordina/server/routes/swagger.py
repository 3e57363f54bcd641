"""Swagger UI, served from bundled files."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from ordina.server.middleware.access import STATIC_PATH

router = APIRouter(include_in_schema=False)

# Its links are relative, so it works under any path prefix.
SWAGGER_PAGE = f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Ordina</title>
<link rel="stylesheet" href=".{STATIC_PATH}/swagger-ui.css">
<link rel="icon" href="data:,">
<style>
nav {{ max-width: 1420px; margin: 16px auto 0; padding: 0 20px; font: 16px sans-serif; }}
.swagger-ui .execute-with-message {{ flex: 1; }}
.swagger-ui .execute-with-message .btn {{ width: 100%; }}
.swagger-ui .btn-group:has(.execute-with-message) > .btn {{ align-self: start; }}
.swagger-ui [role=alert] {{ color: #b3261e; font-weight: bold; }}
.swagger-ui .next-steps .btn {{ display: inline-block; margin: 0 8px 8px 0; text-decoration: none; }}
.swagger-ui .live-responses-table img {{ max-width: 100%; }}
/* Swagger UI's own button names the file after the time. */
.swagger-ui .named-response .download-contents {{ display: none; }}
</style>
<nav><a href="./">Analyse a file in the browser</a></nav>
<div id="swagger-ui"></div>
<script src=".{STATIC_PATH}/swagger-ui-bundle.js"></script>
<script type="module">
{Path(__file__).with_suffix(".js").read_text()}
</script>
</html>
"""


@router.get("/docs")
async def get_swagger_page() -> Response:
    return HTMLResponse(SWAGGER_PAGE)


@router.get("/docs/openapi.json")
def get_swagger_document(request: Request) -> Response:
    servers = [{"url": request.scope.get("root_path") or "/"}]
    return JSONResponse(request.app.state.get_swagger_document() | {"servers": servers})
