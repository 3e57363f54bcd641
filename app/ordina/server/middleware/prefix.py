"""A path prefix behind a proxy, whether or not the proxy strips it."""

from starlette.types import ASGIApp, Receive, Scope, Send


class PrefixMiddleware:
    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self.app, self.prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = self.prefix
            if scope["path"] == self.prefix:
                scope["path"] += "/"
            elif not scope["path"].startswith(f"{self.prefix}/"):
                scope["path"] = self.prefix + scope["path"]
        await self.app(scope, receive, send)
