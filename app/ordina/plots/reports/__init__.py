"""Self-contained HTML reports: their Jinja templates and the code that renders them."""
