"""The pages in headless Chromium, on a service that needs a key."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from stanchion.api.server import running
from stanchion.services.keys import create_key
from stanchion.settings import Settings
from tests.classical.simulated import grouped

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
PHONE = {"width": 375, "height": 740}

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on the PATH")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running(Settings(home=tmp_path_factory.mktemp("site"), shutdown_seconds=0)) as service, sync_playwright() as p:
        login = {"username": "", "password": create_key(service.backend, "team")[1]}
        browser = p.chromium.launch(executable_path=CHROMIUM)
        context = browser.new_context(base_url=service.url, http_credentials=login, viewport=PHONE)
        context.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        yield service.url, context
        browser.close()


@pytest.fixture
def page(site):
    """Its `faults` are console errors, and requests to any other host."""
    url, context = site
    with context.new_page() as page:
        page.faults = []
        page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
        page.on("pageerror", lambda error: page.faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith((url, "data:")) or page.faults.append(request.url))
        yield page


def upload(page, path):
    page.goto("/")
    page.get_by_label("A table with").set_input_files(path)
    page.get_by_role("button", name="Upload").click()


def fit(page, formula):
    page.get_by_label("Formula").fill(formula)
    page.get_by_role("button", name="Fit").click()


def assert_fits_the_screen(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_from_upload_to_report_and_comparison(page, tmp_path):
    pl.DataFrame(grouped(1)).write_csv(tmp_path / "scores.csv")
    upload(page, tmp_path / "scores.csv")
    fit(page, "y ~ x + (1 | gg)")
    expect(page.get_by_role("alert")).to_contain_text("no column gg")
    expect(page.locator("[role=alert] pre")).to_have_js_property("innerHTML", "y ~ x + (1 | <mark>gg</mark>)")
    assert_fits_the_screen(page)

    fit(page, "y ~ x + (1 | g)")
    expect(page.get_by_role("row", name="sd_g__Intercept")).to_be_visible()
    assert_fits_the_screen(page)
    page.get_by_role("link", name="Open the report").click()
    expect(page.locator("body")).to_contain_text("Priors", ignore_case=True)
    page.go_back()

    page.get_by_role("link", name="Change the model").click()
    expect(page.get_by_label("Formula")).to_have_value("y ~ x + (1 | g)")
    fit(page, "y ~ 1")
    expect(page.get_by_text("The fit is healthy")).to_be_visible()
    page.goto("/")
    assert_fits_the_screen(page)
    for formula in ("y ~ 1", "y ~ x + (1 | g)"):
        page.get_by_label(f"Compare {formula}", exact=True).check()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("y ~ x + (1 | g)")
    assert_fits_the_screen(page)
    assert page.faults == []


def test_a_long_fit_shows_progress_and_can_be_cancelled(page, tmp_path):
    pl.DataFrame(grouped(2)).write_csv(tmp_path / "slow.csv")
    upload(page, tmp_path / "slow.csv")
    page.get_by_label("Family").select_option("student")
    page.get_by_text("Priors and further settings").click()
    page.get_by_label("Further settings").fill('{"sampler": {"draws": 20000, "thin": 20}}')
    fit(page, "y ~ x + (x | g)")
    expect(page.get_by_label("Running")).not_to_have_js_property("value", 0)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("The fit was cancelled")).to_be_visible()
    assert page.faults == []


def test_a_file_that_cannot_be_read_gets_its_reason(page, tmp_path):
    (tmp_path / "empty.csv").touch()
    upload(page, tmp_path / "empty.csv")
    expect(page.locator("#upload").get_by_role("alert")).to_contain_text("empty")


def test_the_reference_needs_no_other_host_and_can_call_the_service(page):
    page.goto("/docs")
    page.get_by_text("List Datasets").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
    assert page.faults == []
