"""The sites in a browser that has WebMCP off."""

import pytest
from playwright.sync_api import expect, sync_playwright

from pagehand.browser.launch import browser_flags, find_browser


@pytest.fixture(scope="module")
def webmcp_browser():
    with sync_playwright() as playwright:
        flags = [flag for flag in browser_flags() if "WebMCP" not in flag]
        yield playwright.chromium.launch(executable_path=find_browser(), args=flags)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_dashboard_works_and_says_how_to_get_webmcp(page, playground):
    page.goto(playground)
    expect(page.get_by_text("--enable-features=WebMCP")).to_be_visible()
    press(page, "New project")
    page.get_by_label("Name", exact=True).fill("mobile APP")
    press(page, "Create")
    expect(page.get_by_role("alert")).to_have_text("There is already a project called “Mobile app”.")
    page.get_by_label("Name", exact=True).fill("Garden")
    press(page, "Create")
    press(page, "Delete Annual report")
    press(page, "Delete")
    expect(page.locator(".project h2")).to_have_text(
        ["Garden", "Website redesign", "Mobile app", "Customer research"]
    )
    press(page, "Billing")
    press(page, "Switch to Starter")
    press(page, "Switch")
    expect(page.locator("#plan-usage")).to_have_text("4 of 5 projects")


def test_the_boards_form_works_only_during_a_session(page, playground):
    page.goto(f"{playground}/board/")
    press(page, "Start demo session")
    page.get_by_label("New title").fill("By hand")
    press(page, "Rename")
    press(page, "End demo session")
    page.get_by_label("New title").fill("Too late")
    press(page, "Rename")
    expect(page.get_by_role("alert")).to_have_text("No demo session is running. Start one first.")
    expect(page.locator("h1")).to_have_text("By hand")


def test_the_other_sites_work(page, playground):
    page.goto(f"{playground}/booking/")
    press(page, "Book this slot")
    expect(page.locator("#confirmation")).to_contain_text("Confirmation TP-")
    page.goto(f"{playground}/restaurant/")
    page.get_by_label("Name").fill("Ada")
    press(page, "Request reservation")
    expect(page.locator("#confirmation")).to_contain_text("A table for 2 is reserved under Ada")
    page.goto(f"{playground}/pizza/")
    page.get_by_label("pesto", exact=True).check()
    press(page, "More olive")
    expect(page.locator("#summary")).to_have_text("A medium pesto pizza with 1 olive")
    page.goto(f"{playground}/probe/")
    press(page, "Run probe")
    expect(page.locator("#summary")).to_have_text("WebMCP is absent here: 0 passed, 1 failed.")
