"""Authentication by API key or, when no key is set, restriction to loopback clients."""

import ipaddress
from collections.abc import Iterable
from functools import lru_cache

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from ordina.server.problems import ProblemError
from ordina.storage.owners import ANONYMOUS_OWNER, Owner, compute_key_id

PUBLIC_PATHS = {"/", "/healthz", "/readyz", "/docs", "/docs/openapi.json", "/openapi.json"}
STATIC_PATH = "/static"  # Swagger UI's files.
PAGE_PATH = "/page"  # The browser page's files.
REMOTE_ACCESS_HINT = "To serve other hosts, set ORDINA_API_KEYS, or ORDINA_ALLOW_ANONYMOUS=true."


def is_public(path: str) -> bool:
    return path in PUBLIC_PATHS or path.startswith((f"{STATIC_PATH}/", f"{PAGE_PATH}/"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def get_owner(request: Request) -> Owner:
    owner: Owner = request.scope["owner"]
    return owner


class AccessMiddleware:
    def __init__(self, app: ASGIApp, owners: Iterable[Owner], allow_anonymous: bool) -> None:
        self.app, self.allow_anonymous = app, allow_anonymous
        # Keys are compared by hash, so the lookup time does not depend on a matching prefix.
        self.owners = {owner.key_id: owner for owner in owners}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                scope["owner"] = self._authenticate_request(scope, dict(scope["headers"]))
            except ProblemError as error:
                await error.response(scope, receive, send)
                return
        await self.app(scope, receive, send)

    def _authenticate_request(self, scope: Scope, headers: dict[bytes, bytes]) -> Owner:
        if not self.owners:
            if not self.allow_anonymous:
                _validate_local_request(headers.get(b"host", b"localhost"), headers.get(b"origin"))
            return ANONYMOUS_OWNER
        scheme, _, key = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        if scheme.lower() == "bearer" and (owner := self.owners.get(compute_key_id(key.strip()))):
            return owner
        if is_public(scope["path"].removeprefix(scope.get("root_path", ""))):
            return ANONYMOUS_OWNER
        if scheme.lower() == "bearer" and key.strip():
            detail = "The API key is not one of the service's keys. Check it, or ask the operator for a current one."
            raise ProblemError(401, "unauthorized", detail, {"WWW-Authenticate": 'Bearer error="invalid_token"'})
        detail = "The request has no API key. Send one of the service's keys, as `Authorization: Bearer <key>`."
        raise ProblemError(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})


@lru_cache(64)
def _validate_local_request(host: bytes, origin: bytes | None) -> None:
    """Reject cross-site requests and DNS rebinding, which a browser reveals in `Origin` and `Host`."""
    name = host[1:].partition(b"]")[0] if host.startswith(b"[") else host.partition(b":")[0]
    if not is_loopback(name.decode("latin-1")):
        raise ProblemError(403, "foreign-host", f"The Host header is not this machine. {REMOTE_ACCESS_HINT}")
    if origin is not None and origin.partition(b"://")[2] != host:
        raise ProblemError(403, "foreign-origin", f"The Origin header is another site. {REMOTE_ACCESS_HINT}")
