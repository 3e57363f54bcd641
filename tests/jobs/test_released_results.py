"""Results stored by the release of format 1 lack every field added since, and still render in every format.

`format-1-results/` holds result files that the release wrote. Its `index.json` gives each one's analysis, the plots
that the release could draw, and the header of its CSV. The directory is frozen.
"""

import json
from pathlib import Path

import pytest

from ordina.analyses.analysis import AnalysisOutput
from ordina.analyses.catalog import ANALYSES
from ordina.analyses.rendering import select_output_format, write_output
from ordina.core.errors import InputError
from ordina.io.serialization import deserialize_document

DIRECTORY = Path(__file__).with_name("format-1-results")
CASES = json.loads((DIRECTORY / "index.json").read_text())
# These draw the same figure as svg, so one case per analysis covers them.
SLOW_FORMATS, CASES_FOR_SLOW_FORMATS = {"png", "pdf"}, {"nmds-metadata", "clusters-linkage"}


@pytest.mark.parametrize("name", CASES)
def test_released_result_renders_in_every_format(compiled, name):
    case = CASES[name]
    analysis = next(analysis for analysis in ANALYSES if analysis.name == case["analysis"])
    with (DIRECTORY / name).open("rb") as file:
        output = AnalysisOutput(**deserialize_document(file))

    def render_output(format_name, **options):
        return b"".join(write_output(analysis, output, select_output_format(analysis, format_name, options)))

    assert json.loads(render_output("json")).keys() == output.result.keys()
    assert (render_output("csv").decode().splitlines()[0] + ",").startswith(case["csv_header"] + ",")
    skipped_formats = {"json", "csv", "svg"} | (set() if name in CASES_FOR_SLOW_FORMATS else SLOW_FORMATS)
    requests = [(format_name, {}) for format_name in analysis.formats if format_name not in skipped_formats]
    for format_name, options in requests + [("svg", {"plot": plot}) for plot in analysis.plots]:
        try:
            assert render_output(format_name, **options)
        except InputError:
            # Only a plot that the release did not offer may be rejected, for lack of data.
            if not options or options["plot"] in case["plots"]:
                raise
