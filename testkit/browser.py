"""A headless Chromium that can reach only loopback."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

requires_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH; .ci/run installs it")


@contextmanager
def launch_browser():
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=LOOPBACK_ONLY)
        yield browser
        browser.close()


@contextmanager
def open_page(context, url):
    """Yield a page. Fail on a script error, a blocked script, or a request that leaves loopback."""
    page, urls, errors = context.new_page(), [], []
    page.set_default_timeout(120_000)
    expect.set_options(timeout=60_000)
    page.on("request", lambda request: urls.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "script-src" in message.text and errors.append(message.text))
    page.goto(url)
    yield page
    page.close()
    assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:"))] == []
    assert errors == []
