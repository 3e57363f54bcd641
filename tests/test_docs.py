"""Checks that the documentation's examples run, its links resolve and it lists every setting."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ordina.server.settings import Settings
from testkit.clients import run_server

PROJECT_ROOT = Path(__file__).parent.parent
PAGE_TEXTS = {page: page.read_text() for page in [PROJECT_ROOT / "README.md", *sorted(PROJECT_ROOT.glob("docs/*.md"))]}
# Python blocks, and shell blocks that start with curl or an analysis command.
EXAMPLE_PATTERN = re.compile(r"```(sh(?=\ncurl|\nordina (?!serve|worker|compile))|python)\n(.*?)```", re.DOTALL)
CODE_EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page, text in PAGE_TEXTS.items()
    for number, (language, code) in enumerate(EXAMPLE_PATTERN.findall(text), 1)
]


@pytest.fixture(scope="module")
def server(compiled):
    with run_server() as server:
        yield server


@pytest.mark.parametrize(("language", "code"), CODE_EXAMPLES)
def test_code_example_runs(server, tmp_path, language, code):
    if language == "sh" and not shutil.which("curl"):
        pytest.skip("curl is not on the PATH")
    (tmp_path / "examples").symlink_to(PROJECT_ROOT / "examples")
    code = code.replace("localhost:8000", f"127.0.0.1:{server.base_url.port}").replace("/tmp/", "")
    command = (
        ["sh", "-ec", code.replace("curl ", "curl -sS --fail ")] if language == "sh" else [sys.executable, "-c", code]
    )
    environment = os.environ | {
        "no_proxy": "*",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, timeout=300)
    assert process.returncode == 0, process.stderr.decode()


@pytest.mark.parametrize("page", PAGE_TEXTS, ids=lambda page: page.stem)
def test_relative_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGE_TEXTS[page]):
        target = (page.parent / path).resolve() if path else page
        assert target.exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower()


def test_every_setting_is_documented():
    documented_names = set(re.findall(r"\| `ORDINA_(\w+)` \|", "".join(PAGE_TEXTS.values())))
    assert documented_names == {name.upper() for name in Settings.model_fields}
