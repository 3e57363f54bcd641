"""The content and geometry of figures, and their isolation from process-wide state."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from scipy.cluster import hierarchy

import ordina
from ordina.plots import render_figure
from ordina.plots.dendrogram import draw_dendrogram
from ordina.plots.maps.content import Grouping, MapContent
from ordina.plots.maps.figure import draw_map
from ordina.schemas.figures import FigureOptions
from tests.plots.helpers import SPECIAL_IDS, build_request, fetch_output, generate_points, get_svg_texts

PLOTS = [
    *(("nmds", plot) for plot in ("map", "shepard", "scree")),
    *(("clusters", plot) for plot in ("map", "profiles", "dendrogram", "silhouette")),
]
# Matplotlib reads some of these when it creates an artist, and others when it renders one.
AMBIENT_RC_PARAMS = {
    "axes.facecolor": "black",
    "font.family": "serif",
    "font.size": 30,
    "lines.marker": "x",
    "savefig.bbox": "tight",
    "svg.fonttype": "path",
    "xtick.major.size": 20,
}


def draw_untitled_map(coordinates, ids=None, grouping=None):
    layers, ids = ["labels"] if ids else [], ids or list(map(str, range(len(coordinates))))
    return draw_map(MapContent("", [], "xyz", ids, coordinates, layers, grouping), FigureOptions())


def get_dendrogram_labels(linkage):
    row_count = len(linkage) + 1
    result = {
        "linkage": linkage,
        "ids": list(map(str, range(row_count))),
        "labels": np.zeros(row_count, int),
        "clusters": 1,
        "options": {"method": "single"},
    }
    return [text.get_text() for text in draw_dendrogram(result, {}, FigureOptions()).axes[0].texts]


@pytest.mark.parametrize(("analysis", "plot"), PLOTS)
@pytest.mark.parametrize(("image_format", "signature"), [("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_concurrent_rendering_ignores_and_preserves_rc_params(client, analysis, plot, image_format, signature):
    def fetch_image():
        return fetch_output(client, analysis, image_format, build_request(analysis), plot)

    expected = fetch_image()
    assert expected.startswith(signature)
    with matplotlib.rc_context(AMBIENT_RC_PARAMS), ThreadPoolExecutor(2) as pool:
        initial_rc_params = matplotlib.rcParams.copy()
        futures = [pool.submit(fetch_image) for _ in range(2)]
        assert {future.result() for future in futures} == {expected}
        assert matplotlib.rcParams.copy() == initial_rc_params


def test_missing_glyph_warning_is_suppressed_only_during_rendering():
    with warnings.catch_warnings(action="error"):
        initial_filters = list(warnings.filters)
        render_figure(draw_untitled_map(generate_points(2), ["東京", "大阪"]), "png")
        assert warnings.filters == initial_filters


def test_importing_the_server_does_not_import_matplotlib():
    script = "import sys, ordina.server.application; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(("analysis", "plot"), [("nmds", "map"), ("clusters", "map"), ("clusters", "dendrogram")])
def test_ids_are_drawn_as_literal_text(client, analysis, plot):
    body = build_request(analysis, 9, [*SPECIAL_IDS, "bell\x07\nline"])
    assert set(get_svg_texts(fetch_output(client, analysis, "svg", body, plot))) >= {*SPECIAL_IDS, "bell  line"}
    assert fetch_output(client, analysis, "png", body, plot)


@pytest.mark.parametrize("dimension_count", [1, 2, 3])
def test_map_shows_stress_groups_and_fitted_variables(client, dimension_count):
    rows = [[SPECIAL_IDS[index % 5], value] for index, value in enumerate(generate_points(20)[:, 0].tolist())]
    metadata = {"columns": [{"name": "<i>kind</i>"}, {"name": "$depth$"}], "rows": rows}
    body = build_request("nmds", metadata=metadata, group="<i>kind</i>", dimensions=dimension_count)
    texts = get_svg_texts(fetch_output(client, "nmds", "svg", body, layers="all_arrows,hulls,ellipses,centroids"))
    assert set(texts) >= {"<i>kind</i>", "$depth$", f"NMDS {dimension_count}", *SPECIAL_IDS[:5]}
    assert f"Stress {client.post_json('/v1/nmds', **body)['stress']:.3f}" in " ".join(texts)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_map_axes_have_equal_scales_and_contain_every_row(scale):
    for axes in draw_untitled_map(generate_points(30, 3) * [5, 1, 0.2] * scale).axes:
        pixel_coordinates = axes.transData.transform(axes.lines[0].get_xydata())
        assert all(axes.bbox.contains(*point) for point in pixel_coordinates)
        x_scale, y_scale = np.diff(axes.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
        assert x_scale == pytest.approx(y_scale)


def test_labels_are_disjoint_and_inside_the_axes():
    figure = draw_untitled_map(generate_points(90, 2), [f"a rather long name, number {index}" for index in range(90)])
    figure.draw_without_rendering()
    (axes,) = figure.axes
    boxes = [text.get_window_extent().padded(-1) for text in axes.texts]
    assert len(boxes) > 15
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max) for box in boxes)


def test_large_map_draws_every_row_within_a_bounded_svg_size():
    row_count = 100_000
    grouping = Grouping("site", list(map(str, range(500))), np.arange(row_count) % 501 - 1)
    figure = draw_untitled_map(generate_points(row_count, 2), grouping=grouping)
    assert sum(len(line.get_xdata()) for line in figure.axes[0].lines) == row_count
    svg = render_figure(figure, "svg")
    assert len(svg) < 1_000_000
    assert {"(470 others)", "(missing)"} <= set(get_svg_texts(svg))


def test_dense_map_excludes_outliers_from_axis_limits_and_counts_them():
    figure = draw_untitled_map(np.vstack([generate_points(5000, 2), [[900, 0], [0, -900]]]))
    assert np.abs(figure.axes[0].viewLim.get_points()).max() < 6
    assert "2" in figure.texts[-1].get_text().split()


def test_profile_bars_have_the_effect_sizes_of_their_cluster(compiled):
    rows = generate_points(40, 3) + np.outer(np.arange(40) < 10, [9, 0, -6])
    result = ordina.fit_clusters(rows, clusters=2)
    (bars,) = result.plot("profiles").axes[0].collections
    expected = []
    for cluster in range(2):
        effects = (rows[result.labels == cluster].mean(axis=0) - rows.mean(axis=0)) / rows.std(axis=0)
        expected += sorted(effects, key=abs, reverse=True)
    assert [path.vertices[1, 0] for path in bars.get_paths()] == pytest.approx(expected)


def test_multiple_choice_profile_shows_the_most_over_represented_answer(compiled):
    table = {"x": np.arange(40.0) + 100 * (np.arange(40) >= 20), "brands": ["a;b"] * 20 + ["c"] * 20}
    columns = [{"name": "brands", "type": "multiple_choice", "separator": ";"}]
    (axes,) = ordina.fit_clusters(table, columns=columns, clusters=2).plot("profiles").axes
    assert {"brands: a;b", "brands: c", "100% vs 50%"} <= {text.get_text() for text in axes.texts}


def test_consensus_plot_has_mean_ranks_in_consensus_order(compiled):
    result = ordina.find_consensus({"a": [2, 3, 3], "b": [3, 2, 1], "c": [1, 1, 2]}, input="ranks")
    (axes,) = result.plot().axes
    assert [text.get_text() for text in axes.texts[:3]] == ["1. c", "2. b", "3. a"]
    assert axes.lines[-1].get_xdata() == pytest.approx([4 / 3, 2, 8 / 3])


def test_dendrogram_leaf_order_matches_scipy():
    linkage = hierarchy.linkage(generate_points(40))
    assert get_dendrogram_labels(linkage) == list(map(str, hierarchy.leaves_list(linkage)))


def test_truncated_dendrogram_accounts_for_every_row():
    labels = get_dendrogram_labels(hierarchy.linkage(np.arange(3000.0)[:, None] ** 2))
    assert len(labels) == 50
    assert [label for label in labels if not label.isdigit()] == ["(2,951 rows)"]


@pytest.mark.parametrize(
    ("analysis", "plot", "options", "field"),
    [
        ("nmds", "scree", {"scree_dimensions": None}, "scree_dimensions"),
        ("clusters", "dendrogram", {"method": "medoids"}, "plot"),
        ("clusters", "silhouette", {"clusters": 1}, "clusters"),
    ],
)
def test_inapplicable_plot_error_identifies_the_field(client, analysis, plot, options, field):
    error = client.post_invalid(f"/v1/{analysis}?format=png&plot={plot}", **build_request(analysis, **options))
    assert error["field"] == field
