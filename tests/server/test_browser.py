"""Swagger UI in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from testkit.browser import launch_browser, open_page, requires_chromium
from testkit.clients import run_server
from tests.conftest import EXAMPLES

API_KEY = "test-key"
TABLE = b"x,y\n0,0\n3,4\n"

pytestmark = requires_chromium


@pytest.fixture(scope="module")
def context(compiled):
    with run_server(api_keys=API_KEY) as client, launch_browser() as browser:
        yield browser.new_context(base_url=str(client.base_url))


@pytest.fixture
def anonymous_page(context):
    with open_page(context, "/docs") as page:
        yield page


@pytest.fixture
def page(anonymous_page):
    enter_api_key(anonymous_page, API_KEY)
    return anonymous_page


def enter_api_key(page, key):
    page.locator(".auth-wrapper .authorize").click()
    page.locator(".modal-ux input").fill(key)
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()


class Panel:
    """One operation's panel."""

    def __init__(self, page, operation_id):
        self.page, self.root = page, page.locator(f".opblock[id$='-{operation_id}']")

    def toggle_visibility(self):
        self.root.locator(".opblock-summary-control").click()

    def open_form(self):
        self.toggle_visibility()
        self.click_button("Try it out")
        self.select_content_type("multipart/form-data")
        return self

    def select_content_type(self, content_type):
        self.root.get_by_label("Request content type").select_option(content_type)

    def click_button(self, name):
        self.root.get_by_role("button", name=name).click()

    def find_field(self, name):
        row = self.root.locator(f'[data-property-name="{name}"], [data-param-name="{name}"]')
        return row.locator("input, select").first

    def choose_file(self, content, name="file"):
        self.find_field(name).set_input_files({"name": "table.csv", "mimeType": "text/csv", "buffer": content})

    def execute_request(self, status=200):
        with self.page.expect_response(lambda response: "/v1/" in response.url) as response_info:
            self.click_button("Execute")
        assert response_info.value.status == status, response_info.value.text()
        return response_info.value

    def download_file(self, link_name):
        with self.page.expect_download() as download_info:
            self.root.get_by_role("link", name=link_name).click()
        return download_info.value


def test_uploaded_table_gives_plots_and_a_report_named_after_the_analysis(page, tmp_path):
    panel = Panel(page, "nmds").open_form()
    panel.find_field("file").set_input_files(EXAMPLES / "meadows.csv")
    panel.find_field("metadata").set_input_files(EXAMPLES / "meadows_env.csv")
    panel.find_field("metric").select_option("bray_curtis")
    panel.find_field("group").fill("grazing")
    for format_name, image_source in (("json", None), ("png", "blob"), ("svg", "svg")):
        panel.find_field("format").select_option(format_name)
        panel.execute_request()
        assert panel.download_file(f"Download nmds.{format_name}").suggested_filename == f"nmds.{format_name}"
        if image_source:
            selector = f".live-responses-table img[src*={image_source}]"
            page.wait_for_function(f"document.querySelector('{selector}')?.naturalWidth > 300")

    panel.find_field("format").select_option("html")
    panel.execute_request()
    download = panel.download_file("Download file")
    assert download.suggested_filename == "nmds.html"
    download.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.get_by_role("cell", name="moisture").first.is_visible()
    assert set(page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")) == {True}


def test_rankings_form_sends_the_input_that_it_shows(page):
    panel = Panel(page, "ranking_distances").open_form()
    panel.choose_file(b"id,tea,milk,juice\na,1,2,3\nb,3,2,1\n")
    assert panel.find_field("input").input_value() == ""
    assert panel.execute_request(422).json()["errors"][0]["field"] == "input"
    panel.find_field("input").select_option("ranks")
    assert panel.execute_request().json()["matrix"] == [[0, 3], [3, 0]]


def test_form_keeps_its_values_when_reopened_and_is_empty_after_reset(page):
    panel = Panel(page, "distances").open_form()
    panel.choose_file(TABLE)
    panel.choose_file(TABLE, "queries")
    panel.find_field("metric").select_option("manhattan")
    panel.toggle_visibility()
    panel.toggle_visibility()
    expect(panel.find_field("file")).to_have_value(re.compile("table.csv"))
    assert panel.execute_request().json()["matrix"] == [[0, 7], [7, 0]]

    panel.click_button("Reset")
    expect(panel.find_field("file")).to_have_value("")
    panel.choose_file(TABLE)
    result = panel.execute_request().json()
    assert (result["matrix"], result.get("query_ids")) == ([[0, 5], [5, 0]], None)

    panel.select_content_type("application/json")
    assert panel.execute_request().json()["options"]["metric"] == "gower"


def test_list_entries_are_sent_as_separate_fields(page):
    panel = Panel(page, "ranking_distances").open_form()
    panel.choose_file(b'"a,b";c\nc;"a,b"\n')
    panel.find_field("input").select_option("orderings")
    row = panel.root.locator('[data-property-name="items"]')
    for index, item in enumerate(["a,b", "c"]):
        row.get_by_role("button", name="Add").click()
        row.locator("input[type=text]").nth(index).fill(item)
    assert panel.execute_request().json()["matrix"] == [[0, 1], [1, 0]]


def test_missing_required_field_is_named(page):
    panel = Panel(page, "anosim").open_form()
    panel.click_button("Execute")
    expect(panel.root.get_by_role("alert")).to_contain_text("group")


def test_missing_file_is_named(page):
    panel = Panel(page, "distances").open_form()
    panel.click_button("Execute")
    expect(panel.root.locator("[role=alert], .live-responses-table")).to_contain_text("file")


def test_wrong_key_and_missing_key_show_different_messages(anonymous_page):
    panel = Panel(anonymous_page, "distances").open_form()
    panel.choose_file(TABLE)
    missing_key_message = panel.execute_request(401).json()["detail"]
    enter_api_key(anonymous_page, "wrong-key")
    wrong_key_message = panel.execute_request(401).json()["detail"]
    assert wrong_key_message != missing_key_message
    expect(panel.root.locator(".live-responses-table")).to_contain_text(wrong_key_message)


def test_common_fields_come_first(page):
    panel = Panel(page, "nmds").open_form()
    rows = panel.root.locator("[data-property-name]")
    rows.first.wait_for()
    names = rows.evaluate_all("rows => rows.map(row => row.dataset.propertyName)")
    assert names[:5] == ["file", "input", "metadata", "group", "metric"]
    assert names.index("dimensions") < names.index("delimiter") < names.index("metadata_delimiter")


def test_job_response_links_to_its_result(page):
    panel = Panel(page, "distances_job").open_form()
    panel.choose_file(TABLE)
    job_id = panel.execute_request(202).json()["id"]
    panel.click_button("Get the result")
    result_panel = Panel(page, "get_job_result")
    expect(result_panel.find_field("id")).to_have_value(job_id)
    result_panel.find_field("prefer").fill("wait=100")
    assert result_panel.execute_request().json()["matrix"] == [[0, 5], [5, 0]]
