"""HTML reports."""

import base64
import json
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from ordina.analyses.catalog import ANALYSES
from tests.analyses.studies import build_meadows_files, build_table
from tests.plots.helpers import SPECIAL_IDS, build_request, fetch_output, generate_points, get_svg_texts


class ParsedReport(HTMLParser):
    """The tag names, referenced URLs and text nodes of an HTML document."""

    def __init__(self, content):
        super().__init__()
        self.tags, self.urls, self.texts = set(), [], []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.urls += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize(
    ("analysis", "body"),
    [
        ("clusters", {"dissimilarities": {"condensed": [0, 0, 0]}}),
        ("clusters", {"dissimilarities": {"condensed": [5]}, "clusters": 1}),
        ("clusters", {"dissimilarities": {"condensed": pdist(np.arange(9.0)[:, None]).tolist()}, "clusters": 9}),
        ("nmds", {"dissimilarities": {"condensed": (-pdist(generate_points(9))).tolist(), "kind": "similarity"}}),
        ("nmds", {"dissimilarities": {"condensed": (1e200 * pdist(generate_points(9))).tolist()}}),
        ("nmds", build_request("nmds", model="classical")),
        ("nmds", build_request("nmds", model="linear", queries={"rows": [[0, 0, 0, 9]]})),
    ],
)
def test_edge_case_report_has_plots_and_no_nan(client, analysis, body):
    report = ParsedReport(fetch_output(client, analysis, "html", body))
    assert len(report.urls) >= 2
    assert "nan" not in " ".join(report.texts).split()


@pytest.mark.parametrize("analysis", ["nmds", "clusters"])
def test_report_is_self_contained_escapes_ids_and_lists_reproducing_options(client, analysis):
    body = build_request(analysis, 8, SPECIAL_IDS)
    body["observations"]["columns"] = [{"name": "<b>big</b>", "weight": 1000}, *({"name": name} for name in "xyz")]
    report = ParsedReport(fetch_output(client, analysis, "html", body))
    result = client.post_json(f"/v1/{analysis}", **body)
    assert not report.tags & {"b", "script", "link"}
    assert set(report.texts) >= set(SPECIAL_IDS)
    assert result["warnings"]
    assert all(warning["message"] in "".join(report.texts) for warning in result["warnings"])
    assert len(report.urls) == {"nmds": 3, "clusters": 4}[analysis]
    assert all(get_svg_texts(base64.b64decode(url.removeprefix("data:image/svg+xml;base64,"))) for url in report.urls)
    options = json.loads(next(text for text in report.texts if text.startswith("{\n")))
    reproduced = client.post_json(f"/v1/{analysis}", observations=body["observations"], **options)
    assert all(reproduced.get(key) == result.get(key) for key in ("coordinates", "labels"))


def fetch_report_text(client, analysis, body):
    return " ".join("".join(ParsedReport(fetch_output(client, analysis, "html", body)).texts).split())


@pytest.mark.parametrize("analysis", [each for each in ANALYSES if each.plots], ids=lambda analysis: analysis.name)
def test_every_report_has_its_plots_and_escapes_user_text(client, analysis):
    body, marker = analysis.example | ({"scree_dimensions": 2} if analysis.name == "nmds" else {}), "<b>$x{</b>"
    for name in ("wet", "thyme", "tea", "fen"):
        body = json.loads(json.dumps(body).replace(f'"{name}"', f'"{marker}{name}"'))
    response = client.post(analysis.path, params={"format": "html", "title": marker}, json=body)
    assert response.status_code == 200, response.text
    report = ParsedReport(response.content)
    assert len(report.urls) == len(analysis.plots)
    assert "b" not in report.tags
    assert marker in report.texts


def test_report_options_repeat_an_upload_with_declared_columns(client):
    content, files = build_meadows_files()
    first_species = content.decode().split(",")[1]
    fields = {"columns": json.dumps([{"name": first_species, "type": "ignore"}]), "group": "grazing"}
    report = ParsedReport(client.post_file("/v1/permanova?format=html", content, files, **fields).content)
    options = json.loads(next(text for text in report.texts if text.startswith("{\n")))
    repeated = {name: value if isinstance(value, str) else json.dumps(value) for name, value in options.items()}
    expected, actual = (client.post_file("/v1/permanova", content, files, **each).json() for each in (fields, repeated))
    assert actual["f"] == expected["f"]


def test_methods_state_the_resolved_options(client):
    metadata = build_table(depth=generate_points(24)[:, 0], soil=["wet", "dry"] * 12, block=np.arange(24) // 6)
    options = {"terms": ["depth", "soil"], "by": "margin", "strata": "block", "permutations": 123, "seed": 45}
    body = build_request(
        "permanova", 24, metadata=metadata, metric="manhattan", scale="range", pairwise=True, **options
    )
    methods = fetch_report_text(client, "permanova", body).partition("Methods")[2].partition("To repeat")[0]
    expected = ["Manhattan", "range", "depth (covariate)", "marginal", "123 permutations", "block", "Holm", "seed 45"]
    assert [text for text in expected if text not in methods] == []


def test_nmds_report_states_what_bootstrap_and_stress_test_show(client):
    body = {"observations": {"rows": generate_points(12, 10).tolist()}, "bootstrap": 5, "stress_permutations": 9}
    result, text = client.post_json("/v1/nmds", **body), fetch_report_text(client, "nmds", body)
    assert result["bootstrap"]["interpretation"] in text
    assert result["stress_test"]["null_hypothesis"] in text
    assert f"p = {result['stress_p_value']:.3f}" in text


@pytest.mark.parametrize("separation", [0, 10])
def test_cluster_report_leads_with_absence_of_structure(client, separation):
    rows = generate_points(200) + separation * (np.arange(200) % 2)[:, None]
    text = fetch_report_text(client, "clusters", {"observations": {"rows": rows.tolist()}})
    assert ("No cluster structure" in text.partition("mean silhouette")[0]) == (separation == 0)
