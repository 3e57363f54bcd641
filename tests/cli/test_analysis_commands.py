"""The analysis commands, run through the argument parser."""

import io
import json
import os
import pty
import shlex
import subprocess
import sys
import termios

import pytest

from ordina.analyses.catalog import ANALYSES
from ordina.analyses.inputs.forms import parse_form_fields
from ordina.analyses.nmds import NMDS
from ordina.cli.flags import collect_fields, format_flags
from ordina.cli.main import build_parser
from tests.conftest import EXAMPLES

MEADOWS = str(EXAMPLES / "meadows.csv")


@pytest.fixture
def run_command(capsys, monkeypatch, tmp_path):
    """Return a function that runs a command in a temporary directory and returns its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            arguments = build_parser(words[0]).parse_args(words)
            status = arguments.run(arguments) or 0
        except SystemExit as exit_request:
            status = exit_request.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", [*(analysis.name.replace("_", "-") for analysis in ANALYSES), "predict"])
def test_every_analysis_has_a_command(run_command, name):
    status, output, _ = run_command(name, "--help")
    assert status == 0
    assert "--output" in output


def test_outputs_equal_the_route(run_command, client, tmp_path):
    flags = ["--metric", "bray_curtis", "--transform", "sqrt,wisconsin", "--shepard", "--plot", "shepard"]
    assert run_command("nmds", MEADOWS, *flags, "-o", "map.json", "-o", "map.SVG")[:2] == (0, "")
    fields = {"metric": "bray_curtis", "transform": ["sqrt", "wisconsin"], "shepard": True}
    content = (EXAMPLES / "meadows.csv").read_bytes()
    assert (tmp_path / "map.json").read_bytes() == client.post_file("/v1/nmds", content, **fields).content
    expected = client.post_file("/v1/nmds?format=svg&plot=shepard", content, **fields).content
    assert (tmp_path / "map.SVG").read_bytes() == expected


def test_standard_streams(run_command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"id,x,y\na,0,0\nb,3,4\n")))
    assert run_command("distances", "-", "--format", "csv")[:2] == (0, "id,a,b\na,0.0,5.0\nb,5.0,0.0\n")


def test_saved_model_predicts(run_command):
    _, output, _ = run_command(
        "clusters", MEADOWS, "--method", "medoids", "--save-model", "m.ordina", "--format", "json"
    )
    status, prediction, _ = run_command("predict", "m.ordina", MEADOWS)
    assert status == 0
    assert json.loads(prediction)["query_labels"] == json.loads(output)["labels"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [(["--group", "absent"], "--group"), (["-o", "map.docx"], "docx"), (["-o", "absent/map.png"], "absent/map.png")],
)
def test_invalid_input_exits_with_a_message(run_command, tmp_path, flags, expected):
    status, output, message = run_command("nmds", MEADOWS, *flags)
    assert (status, output, list(tmp_path.iterdir())) == (2, "", [])
    assert expected in message


def test_printed_suggestion_resolves_the_problem(run_command, tmp_path):
    rows = [f"r{index},{99 if index in (3, 17) else index % 5 + 1},{index * 3 % 5 + 1}" for index in range(30)]
    (tmp_path / "survey.csv").write_text("\n".join(["id,q1,q2", *rows]))
    status, _, message = run_command("distances", "survey.csv")
    suggestions = [shlex.split(line) for line in message.splitlines() if line.lstrip().startswith("--")]
    assert status == 2
    assert [run_command("distances", "survey.csv", *flags)[0] for flags in suggestions] == [0, 0]


def test_formatted_flags_parse_to_the_same_options():
    options = {
        "missing_values": ["-99", "n/a, refused"],
        "transform": ["sqrt", "wisconsin"],
        "columns": [{"name": "it's", "type": "ignore"}],
        "header": False,
        "dimensions": 3,
        "group": "-x y",
    }
    arguments = build_parser("nmds").parse_args(["nmds", "table.csv", *shlex.split(format_flags(options))])
    assert parse_form_fields(NMDS.request, collect_fields(arguments, options)) == options


def test_progress_bar_appears_only_on_a_terminal(compiled, tmp_path):
    code = "from ordina.library import progress; progress.DELAY_SECONDS = 0; from ordina.cli.main import main; main()"
    command = [sys.executable, "-c", code, "nmds", MEADOWS, "-o", tmp_path / "map.csv"]
    assert b"%|" not in subprocess.run(command, capture_output=True, check=True).stderr
    primary, secondary = pty.openpty()
    termios.tcsetwinsize(secondary, (24, 80))
    subprocess.run(command, stderr=secondary, check=True)
    os.set_blocking(primary, False)
    assert b"%|" in os.read(primary, 2**16)
    os.close(primary)
    os.close(secondary)
