"""Dispatch of direct calls by path."""

from collections.abc import Iterable

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from ordina.server.problems import HANDLED_ERRORS, create_error_response


class DirectDispatchMiddleware:
    """Calls the endpoints of POST `routes`, which take only the request, without FastAPI's routing and dependencies.

    Those layers would take a fifth of a small request's time.
    """

    def __init__(self, app: ASGIApp, routes: Iterable[APIRoute]) -> None:
        self.app, self.routes = app, {route.path: route for route in routes}
        self.parameterized_routes = [route for route in self.routes.values() if route.param_convertors]

    def _match_route(self, scope: Scope) -> APIRoute | None:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        for route in self.parameterized_routes:
            if match := route.path_regex.fullmatch(path):
                scope["path_params"] = match.groupdict()
                return route
        return self.routes.get(path)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._match_route(scope) if scope.get("method") == "POST" else None
        if route is None:
            await self.app(scope, receive, send)
            return
        scope["route"] = route
        request = Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except HANDLED_ERRORS as error:
            response = await create_error_response(request, error)
        await response(scope, receive, send)
