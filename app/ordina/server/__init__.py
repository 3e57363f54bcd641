"""The HTTP service: routes, admission control, content negotiation and authentication."""
