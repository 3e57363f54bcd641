"""The browser page in Chromium, against a real server."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from testkit.browser import launch_browser, open_page, requires_chromium
from testkit.clients import run_server
from tests.conftest import EXAMPLES

pytestmark = requires_chromium

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def server(compiled):
    with run_server() as server:
        yield server


@pytest.fixture
def page(browser, server):
    with browser.new_context(base_url=str(server.base_url)) as context, open_page(context, "/") as page:
        yield page


def choose_file(page, content, name="table.csv", button="#choose-file"):
    content = content if isinstance(content, bytes) else content.encode()
    page.locator(button).set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
    wait_until_idle(page)


def wait_until_idle(page):
    expect(page.locator("#data")).to_have_attribute("aria-busy", "false")


def click_button(page, name):
    page.get_by_role("button", name=name).click()


def run_analysis(page):
    wait_until_idle(page)
    with page.expect_response(re.compile(r"/v1/jobs/\w+/result$")):
        page.locator("#run").click()
    expect(page.get_by_role("heading", name="Download")).to_be_visible()


def download_file(page, label):
    with page.expect_download() as download:
        click_button(page, label)
    return Path(download.value.path()).read_bytes()


def download_result(page):
    return json.loads(download_file(page, "JSON"))


def open_example(page, title):
    click_button(page, title)
    expect(page.locator("#run")).to_be_visible()


def test_files_give_the_result_of_the_route_and_its_downloads(page, server):
    table, metadata = ((EXAMPLES / name).read_bytes() for name in ("meadows.csv", "meadows_env.csv"))
    choose_file(page, table)
    choose_file(page, metadata, "sites.csv", "#choose-metadata")
    expect(page.locator("#option-metric")).to_have_value("bray_curtis")
    page.locator("#option-group").select_option("grazing")
    run_analysis(page)
    expected = server.post_file("/v1/nmds", table, {"metadata": metadata}, metric="bray_curtis", group="grazing").json()
    assert download_result(page)["coordinates"] == expected["coordinates"]
    expect(page.locator(".map .point")).to_have_count(24)
    expect(page.get_by_role("list", name="Legend").get_by_role("listitem")).to_have_text(["heavy", "light", "none"])
    assert download_file(page, "Figure (PNG)").startswith(b"\x89PNG")
    assert b"<html" in download_file(page, "Report")
    page.get_by_role("tab", name="Shepard plot").click()
    expect(page.get_by_role("img", name="Shepard plot")).to_be_visible()
    page.get_by_role("tab", name="Scree plot").click()
    page.get_by_role("tabpanel").get_by_role("button").first.click()
    expect(page.get_by_role("tab", name="Map")).to_have_attribute("aria-selected", "true")
    assert len(download_result(page)["scree"]) > 1


def test_map_is_explored_without_refitting(page):
    open_example(page, "Stream insects")
    run_analysis(page)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    point = page.locator(".map .point").first
    initial_fill = point.evaluate("point => point.style.fill")
    page.locator("#color").select_option(label="oxygen_mg_l")
    expect(page.locator(".ramp")).to_be_visible()
    assert point.evaluate("point => point.style.fill") != initial_fill
    point.hover(force=True)
    expect(page.get_by_role("tooltip")).to_contain_text(re.compile("S01.*land_useforest"))
    page.locator("#search").fill("s03")
    expect(page.get_by_role("status")).to_contain_text(re.compile("S03.*urban"))
    width = page.locator(".map").evaluate("map => map.layout.xaxis.range[1] - map.layout.xaxis.range[0]")
    click_button(page, "Zoom in")
    zoomed_width = page.locator(".map").evaluate("map => map.layout.xaxis.range[1] - map.layout.xaxis.range[0]")
    assert zoomed_width == pytest.approx(width / 2, rel=0.02)
    assert posts == []


@pytest.mark.parametrize(
    ("example", "question", "tab", "expected"),
    [
        ("Library survey", "Segments", "Profiles", "Segment 2"),
        ("Stream insects", "Group differences", "Tests", "land_use"),
        ("Park priorities", "Consensus", "Ranking", "playground"),
        ("Park priorities", "Distances", "Distances", "R040"),
    ],
)
def test_each_question_shows_its_table(page, example, question, tab, expected):
    open_example(page, example)
    page.locator("#question").get_by_text(question, exact=True).click()
    run_analysis(page)
    page.get_by_role("tab", name=tab, exact=True).click()
    expect(page.get_by_role("tabpanel")).to_contain_text(expected)


def test_column_controls_change_the_distances(page):
    choose_file(page, "id,size,noise\na,big,5\nb,tiny,1\nc,usual,9\nd,big,2\n")
    page.locator("#columns-summary").click()
    page.get_by_label("Use noise").uncheck()
    wait_until_idle(page)
    page.get_by_label("Type of size").select_option("ordinal")
    expect(page.locator(".levels li")).to_contain_text(["big", "tiny", "usual"])
    click_button(page, "Move tiny later in size")
    expect(page.locator(".levels li")).to_contain_text(["big", "usual", "tiny"])
    page.locator("#question").get_by_text("Distances", exact=True).click()
    run_analysis(page)
    assert download_result(page)["matrix"][0] == [0, 1, 0.5, 0]


def test_suggestion_is_a_button(page):
    rows = [f"r{index},{99 if index in (3, 17) else index % 5 + 1},{index * 3 % 5 + 1}" for index in range(30)]
    choose_file(page, "\n".join(["id,q1,q2", *rows]))
    expect(page.get_by_role("link", name="open questions")).to_be_visible()
    page.locator("#data .notice.error button").first.click()
    run_analysis(page)
    assert download_result(page)["options"]["missing_values"] == ["99"]


def test_reading_option_parses_the_file_again(page):
    choose_file(page, "id,tea,coffee,juice\na,1,2,3\nb,2,1,3\nc,1,3,2\n")
    expect(page.locator("#question-consensus")).to_be_disabled()
    page.locator("#reading-options-summary").click()
    page.get_by_label("The file holds").select_option("ranks")
    page.locator("#question").get_by_text("Consensus", exact=True).click()
    run_analysis(page)
    assert download_result(page)["ordering"] == ["tea", "coffee", "juice"]


def test_unifrac_asks_for_a_tree(page):
    choose_file(page, "id,a,b,c\ns1,4,0,0\ns2,0,5,0\ns3,2,0,7\n")
    page.locator("#question").get_by_text("Distances", exact=True).click()
    wait_until_idle(page)
    page.locator("#option-metric").select_option("unweighted_unifrac")
    choose_file(page, "((a:1,b:1):2,c:5);", "tree.nwk", "#choose-tree")
    run_analysis(page)
    assert download_result(page)["matrix"][0] == pytest.approx([0, 2 / 4, 5 / 8])


def test_dropped_file_is_opened(page):
    expect(page.locator(".drop-zone")).to_be_visible()
    script = (
        "() => { const data = new DataTransfer(); data.items.add(new File(['a,b\\n1,2\\n3,5'], 'd.csv')); return data }"
    )
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": page.evaluate_handle(script)})
    expect(page.locator("#data")).to_contain_text("2 rows")


def test_snippets_repeat_the_run(page, tmp_path):
    name, content = "it's; a table.csv", (EXAMPLES / "meadows.csv").read_bytes()
    (tmp_path / name).write_bytes(content)
    choose_file(page, content, name)
    page.locator("#columns-summary").click()
    page.get_by_label("Use sedge").uncheck()
    page.locator("#advanced-summary").click()
    page.locator("#option-dimensions").fill("3")
    run_analysis(page)  # The click also commits the typed value.
    expected = download_result(page)
    assert len(expected["coordinates"][0]) == 3
    page.locator("#snippets-summary").click()
    environment = os.environ | {"no_proxy": "*", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for tab in ("curl", "Python", "Command line"):
        page.get_by_role("tab", name=tab).click()
        code = page.locator("pre").inner_text()
        command = [sys.executable, "-c", f"{code}\nprint('{{\"stress\": %r}}' % result.stress)"]
        process = subprocess.run(
            command if tab == "Python" else ["sh", "-c", code], cwd=tmp_path, env=environment, capture_output=True
        )
        assert json.loads(process.stdout)["stress"] == expected["stress"]


def test_work_survives_a_reload_and_can_be_reopened_and_deleted(page, server):
    choose_file(page, (EXAMPLES / "meadows.csv").read_bytes(), "kept.csv")
    page.locator("#option-metric").select_option("jaccard")
    run_analysis(page)
    page.reload()
    expect(page.locator("#option-metric")).to_have_value("jaccard")
    expect(page.locator(".map .point")).to_have_count(24)
    click_button(page, "Start again")
    expect(page.locator("#result-section")).to_be_hidden()
    click_button(page, "Stored work")
    click_button(page, "Open Map of kept.csv")
    expect(page.locator(".map .point")).to_have_count(24)
    expect(page.locator("#option-metric")).to_have_value("jaccard")
    page.on("dialog", lambda dialog: dialog.accept())
    click_button(page, "Stored work")
    for name in ("Delete Map of kept.csv", "Delete kept.csv"):
        click_button(page, name)
        expect(page.get_by_role("button", name=name)).to_have_count(0)
    assert "kept.csv" not in server.get("/v1/datasets").text
    expect(page.locator(".drop-zone")).to_be_visible()


def test_running_job_is_cancelled(page, server):
    rows = np.random.default_rng(0).random((300, 6)).round(3)
    choose_file(page, "a,b,c,d,e,f\n" + "\n".join(",".join(map(str, row)) for row in rows))
    page.locator("#advanced-summary").click()
    page.locator("#option-random_starts").fill("10000")
    page.locator("#option-dimensions").fill("6")
    page.locator("#option-stress_permutations").fill("999")
    page.locator("#run").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.locator("#cancel").click()
    expect(page.locator("#result")).to_contain_text("cancelled")
    assert server.get("/v1/jobs").json()["jobs"][0]["status"] == "cancelled"


def test_users_text_stays_text(page):
    counts = np.random.default_rng(0).poisson(5, (12, 3))
    rows = [f"{MARKUP}{index},{a},{b},{c},<b>{index % 2}</b>" for index, (a, b, c) in enumerate(counts)]
    choose_file(page, "\n".join([f"id,{MARKUP},y,z,<i>group</i>", *rows]), f"{MARKUP}.csv")
    page.locator("#option-group").select_option("<i>group</i>")
    run_analysis(page)
    expect(page.locator(".map .textpoint").first).to_have_text(f"{MARKUP}0")
    expect(page.locator(".legend li").first).to_have_text("<b>0</b>")
    page.locator(".map .point").first.hover(force=True)
    expect(page.get_by_role("tooltip")).to_contain_text("<i>group</i><b>0</b>")
    assert page.locator("main img, main b, main i").count() == 0


def test_unreadable_file_shows_its_cause(page):
    choose_file(page, b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "photo.png")
    expect(page.locator("#data").get_by_role("alert")).to_be_visible()
    expect(page.locator("#question-section")).to_be_hidden()
    click_button(page, "Start again")
    expect(page.locator(".drop-zone")).to_be_visible()


def test_outage_is_reported_and_the_operation_can_be_retried(page):
    open_example(page, "Stream insects")
    wait_until_idle(page)
    page.route("**/v1/**", lambda route: route.abort("connectionrefused"))
    page.locator("#run").click()
    expect(page.locator("#banner")).to_contain_text("cannot be reached")
    page.unroute("**/v1/**")
    click_button(page, "Try again")
    expect(page.locator(".map .point")).to_have_count(48)
    expect(page.locator("#banner")).to_be_empty()


def test_keys_and_a_path_prefix(browser, compiled):
    def enter_key(key, expected_message):
        expect(page.locator("#key-dialog")).to_be_visible()
        expect(page.locator("#key-message")).to_contain_text(expected_message)
        page.locator("#key-input").fill(key)
        page.keyboard.press("Enter")

    with (
        run_server(api_keys="current-key", root_path="/tools/ordina") as server,
        browser.new_context(base_url=str(server.base_url)) as context,
        open_page(context, "/tools/ordina") as page,
    ):
        paths = []
        page.on("request", lambda request: paths.append(request.url.removeprefix(str(server.base_url).rstrip("/"))))
        enter_key("current-key", "needs an API key")
        open_example(page, "Stream insects")
        wait_until_idle(page)
        page.evaluate("sessionStorage.setItem(sessionStorage.key(0), 'expired-key')")
        page.locator("#run").click()
        enter_key("current-key", "expired")
        expect(page.locator(".map .point")).to_have_count(48)
        page.get_by_role("link", name="API docs").click()
        page.get_by_role("link", name="Analyse a file").click()
        expect(page.locator(".map .point")).to_have_count(48)
        assert all(path.startswith(("/tools/ordina/", "data:", "blob:")) for path in paths)


def test_keyboard_at_phone_width(page):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"{selector} cannot be reached with Tab.")

    page.set_viewport_size({"width": 375, "height": 700})
    expect(page.locator(".drop-zone")).to_be_visible()
    tab_to("button.choice")
    page.keyboard.press("Enter")
    expect(page.locator("#run")).to_be_visible()
    tab_to("#question-map")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#run")).to_have_text("Find segments")
    tab_to("#run")
    page.keyboard.press("Enter")
    expect(page.locator(".map .point")).to_have_count(48)
    tab_to("[role=tab]")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tabpanel")).to_contain_text("Segment 0")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_large_map_is_painted_as_one_image(page):
    rng = np.random.default_rng(0)
    rows = (8 * np.eye(3)[rng.integers(3, size=3000)] + rng.normal(size=(3000, 3))).round(2)
    choose_file(page, "a,b,c\n" + "\n".join(",".join(map(str, row)) for row in rows))
    page.locator("#question").get_by_text("Segments", exact=True).click()
    run_analysis(page)
    image = page.locator(".map image")
    initial_source = image.evaluate("image => image.href.baseVal")
    assert page.locator(".map .point").count() == 0
    page.locator("#search").fill("2999")
    expect(page.get_by_role("status")).to_contain_text(f"a{rows[2998, 0]:g}")
    click_button(page, "Zoom in")
    page.wait_for_timeout(200)
    assert image.evaluate("image => image.href.baseVal") != initial_source
