"""Requests and parsers shared by the figure and report tests."""

from xml.etree import ElementTree

from testkit.workloads import generate_noise

# Each has special meaning in HTML, mathtext, a Matplotlib legend or Jinja, or has no glyph in the default font.
SPECIAL_IDS = ["<b>x</b>", "$x$", "$\\frac{$", "a&b", "_under", '"><script>', "東京", "{{ 7*7 }}"]


def generate_points(row_count, column_count=4):
    return generate_noise(row_count, row_count, column_count)


def build_request(analysis, row_count=20, ids=None, **options):
    """Return a request body for which every plot of `analysis` applies, unless `options` prevent it."""
    defaults = {"scree_dimensions": 2} if analysis == "nmds" else {}
    return {"observations": {"rows": generate_points(row_count).tolist(), "ids": ids}, **defaults, **options}


def fetch_output(client, analysis, output_format, body, plot="", **options):
    response = client.post(f"/v1/{analysis}", params={"format": output_format, "plot": plot, **options}, json=body)
    assert response.status_code == 200, response.text
    return response.content


def get_svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]
