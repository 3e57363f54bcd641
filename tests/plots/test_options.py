"""The figure options, and the suggestions for plots that need another request option."""

import io
import struct
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chi2

import ordina
from ordina.analyses.analysis import AnalysisOutput
from ordina.analyses.nmds import NMDS
from ordina.analyses.rendering import select_output_format, write_output
from ordina.core.errors import InputError
from ordina.io.serialization import deserialize_document
from ordina.plots.colors import MAX_GROUPS, assign_group_colors
from ordina.plots.style import NEUTRAL_COLOR
from testkit.clients import get_first_error
from tests.analyses.studies import build_table
from tests.plots.helpers import build_request, fetch_output, generate_points, get_svg_texts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROW_COUNT = 24


def build_study(**options):
    """Return a community with two factors, a variable that follows the map, and one that is orthogonal to it."""
    counts = np.random.default_rng(0).poisson(4, (ROW_COUNT, 12)).astype(float)
    coordinates = ordina.fit_nmds(counts, metric="bray_curtis").coordinates
    noise, design = generate_points(ROW_COUNT)[:, 0], np.column_stack([np.ones(ROW_COUNT), coordinates])
    metadata = build_table(
        site=["north", "south", "east"] * 8,
        season=["spring"] * 12 + ["autumn"] * 11 + [None],
        gradient=coordinates[:, 0],
        noise=noise - 0.99 * design @ np.linalg.lstsq(design, noise)[0],
    )
    observations = build_table(**{f"species{index}": column for index, column in enumerate(counts.T)})
    return {"observations": observations, "metadata": metadata, "metric": "bray_curtis", **options}


def fetch_texts(client, body, analysis="nmds", **options):
    return get_svg_texts(fetch_output(client, analysis, "svg", body, **options))


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ("", {"gradient"}),
        ("points", set()),
        ("all_arrows", {"gradient", "noise"}),
        ("columns", {"species0"}),
        ("labels,hulls", {"17"}),
    ],
)
def test_layers_select_what_is_drawn(client, layers, expected):
    texts = set(fetch_texts(client, build_study(group="site"), layers=layers))
    assert texts & {"gradient", "noise", "species0", "17"} == expected
    assert texts >= {"site", "north", "south", "east"}


def test_ellipse_is_the_95_percent_contour_of_its_group(compiled):
    rows, groups = generate_points(60, 2), np.arange(60) % 2
    result = ordina.fit_nmds(rows, metadata={"side": np.array(["a", "b"])[groups]}, group="side")
    (polygons,) = result.plot(layers=["ellipses"]).axes[0].collections
    assert len(polygons.get_paths()) == 2
    for group, path in enumerate(polygons.get_paths()):
        members = result.coordinates[groups == group]
        offsets = path.vertices - members.mean(axis=0)
        assert (offsets @ np.linalg.inv(np.cov(members.T)) * offsets).sum(axis=1) == pytest.approx(chi2.ppf(0.95, 2))


def test_regions_follow_the_bootstrap_covariances_on_the_selected_axes(compiled):
    result = ordina.fit_nmds(generate_points(12, 10), dimensions=3, bootstrap=8)
    (axes,) = result.plot(axes=[3, 1]).axes
    assert axes.lines[0].get_xydata() == pytest.approx(result.coordinates[:, [2, 0]])
    offsets = axes.collections[0].get_paths()[5].vertices - result.coordinates[5, [2, 0]]
    precision = np.linalg.inv(result.bootstrap["covariances"][5][np.ix_([2, 0], [2, 0])])
    assert (offsets @ precision * offsets).sum(axis=1) == pytest.approx(chi2.ppf(0.95, 2))


def test_column_scores_have_the_weighted_variance_of_the_rows(client):
    body = build_study()
    result, counts = client.post_json("/v1/nmds", **body), np.array(body["observations"]["rows"])
    averages = counts.T @ result["coordinates"] / counts.sum(axis=0)[:, None]
    scores = np.array(list(result["column_scores"].values()))
    assert np.array(list(result["column_positions"].values())) == pytest.approx(averages)
    row_covariance = np.cov(np.transpose(result["coordinates"]), aweights=counts.sum(axis=1), ddof=0)
    assert np.diag(np.cov(scores.T, aweights=counts.sum(axis=0), ddof=0)) == pytest.approx(np.diag(row_covariance))
    assert np.diag(np.corrcoef(scores.T, averages.T), 2) == pytest.approx(1)


@pytest.mark.parametrize("analysis", ["nmds", "clusters", "permanova", "anosim"])
@pytest.mark.parametrize("selection", [{}, {"exclude": ["kind"]}, {"select": ["x", "y"]}])
def test_shape_takes_a_column_of_the_main_table(client, analysis, selection):
    x, y = generate_points(12, 2).T
    table = build_table(x=x, y=y, kind=["oak", "elm", "ash"] * 4, side=["left", "right"] * 6)
    body = {"observations": table, **selection, **({} if analysis == "clusters" else {"group": "side"})}
    assert set(fetch_texts(client, body, analysis, shape="kind")) >= {"kind", "oak", "elm", "ash"}


def test_shape_applies_to_a_stored_result(client):
    body = build_study(group="site")
    stored = AnalysisOutput(**deserialize_document(io.BytesIO(fetch_output(client, "nmds", "binary", body))))
    svg = b"".join(write_output(NMDS, stored, select_output_format(NMDS, "svg", {"shape": "season"})))
    assert svg == fetch_output(client, "nmds", "svg", body, shape="season")
    assert {"spring", "autumn", "(missing)"} <= set(get_svg_texts(svg))


def test_shape_assigns_one_marker_to_each_level(compiled):
    metadata = {"site": ["north", "south", "east"] * 8, "season": ["spring"] * 12 + ["autumn"] * 11 + [None]}
    result = ordina.fit_nmds(generate_points(ROW_COUNT), metadata=metadata, group="site")
    rows_by_marker = {}
    for line in result.plot(shape="season", layers=["points"]).axes[0].lines:
        rows = np.flatnonzero(np.isin(result.coordinates[:, 0], line.get_xdata()))
        rows_by_marker.setdefault(line.get_marker(), []).extend(rows.tolist())
    assert sorted(map(sorted, rows_by_marker.values())) == [list(range(12)), list(range(12, 23)), [23]]


def test_classical_map_states_percentages_metric_and_transform(client):
    body = build_study(model="classical", transform=["sqrt"])
    text = " ".join(fetch_texts(client, body))
    assert all(f"{value:.1%}" in text for value in client.post_json("/v1/nmds", **body)["explained_fractions"])
    assert "Bray–Curtis" in text
    assert "square root" in text


def test_only_a_distant_query_is_flagged(client):
    def has_flag(query):
        body = {"observations": {"rows": generate_points(30, 2).tolist()}, "queries": {"rows": [query]}}
        return "Extrapolated queries" in fetch_texts(client, body)

    assert [has_flag([0, 0]), has_flag([50, 0])] == [False, True]


def test_group_colors_are_distinct():
    colors = assign_group_colors(np.arange(MAX_GROUPS + 2))
    assert colors[:2] == [NEUTRAL_COLOR] * 2
    channels = [list(bytes.fromhex(color[1:])) for color in colors[1:]]
    assert min(np.linalg.norm(np.subtract(*pair)) for pair in combinations(channels, 2)) > 30


def test_size_options_give_the_pixel_and_page_size(client):
    png = fetch_output(client, "nmds", "png", build_request("nmds"), width=3.5, height=3, dpi=200)
    assert struct.unpack(">II", png[16:24]) == (700, 600)
    pdf = fetch_output(client, "nmds", "pdf", build_request("nmds"), width=3.5, height=3)
    assert b"/MediaBox [ 0 0 252 216 ]" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.parametrize("size", [{}, {"width": 3.4, "height": 5}, {"width": 12, "height": 3}])
def test_all_text_is_inside_the_figure(compiled, size):
    names = [f"a site with a long name, number {index % 4}" for index in range(40)]
    result = ordina.run_permanova(generate_points(40), metadata={"site": names}, group="site")
    for plot in ("map", "dispersion"):
        figure = result.plot(plot, title="A long title, " * 5, **size)
        figure.savefig(io.BytesIO(), format="raw")
        boxes = [text.get_window_extent() for text in [*figure.texts, *figure.axes[0].texts]]
        assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)


def test_title_is_literal_and_a_blank_one_removes_the_header(client):
    body, title = build_request("nmds"), "$\\frac{$ <b>&"
    assert title in fetch_texts(client, body, title=title)
    assert not [text for text in fetch_texts(client, body, title=" ") if "Stress" in text or text == "NMDS"]


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("format=png&width=0", "width"),
        ("format=png&dpi=100000", "dpi"),
        ("format=png&width=40&height=40&dpi=1200", "dpi"),
        ("format=html&width=40&height=40&dpi=1200", "dpi"),
        ("format=png&layers=contours", "layers"),
        ("format=png&layers=hulls", "layers"),
        ("format=png&plot=shepard&layers=labels", "layers"),
        ("format=png&axes=2,2", "axes"),
        ("format=svg&shape=absent", "shape"),
        ("format=html&shape=absent", "shape"),
        ("format=json&title=x", "title"),
        ("format=csv&table=absent", "table"),
    ],
)
def test_invalid_option_error_identifies_the_field(client, query, field):
    assert client.post_invalid(f"/v1/nmds?{query}", **build_request("nmds"))["field"].startswith(field)


@pytest.mark.parametrize(
    ("route", "options"),
    [
        ("nmds?plot=scree", {}),
        ("nmds?plot=scree", {"observations": {"rows": generate_points(4).tolist()}, "metadata": None, "metric": None}),
        ("nmds?layers=regions", {}),
        ("nmds?layers=ellipses", {}),
        ("nmds?layers=columns", {"metric": "euclidean", "scale": "zscore"}),
        ("nmds?axes=1,3", {}),
        ("clusters?plot=dendrogram", {"method": "medoids"}),
        ("clusters?plot=silhouette", {"clusters": 1}),
        ("permanova?plot=dispersion", {"group": "site", "dispersion": "none"}),
    ],
)
def test_suggestion_makes_the_plot_available(client, route, options):
    url, body = f"/v1/{route}&format=svg", build_study(**options)
    suggestions = get_first_error(client.post(url, json=body))["suggestions"]
    assert suggestions
    for suggestion in suggestions:
        assert client.post(url, json=body | suggestion["options"]).status_code == 200


def test_layer_of_another_analysis_is_rejected(compiled):
    with pytest.raises(InputError) as caught:
        ordina.fit_clusters(generate_points(12)).plot(layers=["arrows"])
    assert caught.value.errors[0]["field"] == "layers"
