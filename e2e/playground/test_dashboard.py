import pytest
from playwright.sync_api import expect

SEEDED = ["Website redesign", "Mobile app", "Customer research", "Annual report"]


@pytest.fixture
def projects(page, chat, playground):
    chat.open(playground)
    return page.locator(".project h2")


def test_the_assistant_creates_renames_and_deletes_a_project(chat, page, projects):
    name = "<b>*Launch*</b> [東京](x)"
    chat.say(f'Please make a new project named "{name}".')
    chat.approve()
    chat.expect(f"Created {name}.")
    expect(projects).to_have_text([name, *SEEDED])
    chat.say(f"Can you rename {name} to Autumn launch?")
    chat.approve()
    chat.expect("to Autumn launch.")
    chat.say("Add a task Talk to legal to the autumn launch project")
    chat.approve()
    chat.expect("Added “Talk to legal” to Autumn launch.")
    page.reload()
    expect(page.locator(".project").first).to_contain_text("Talk to legal")
    chat.say("delete the Autumn launch project, please")
    chat.approve()
    chat.expect("Deleted Autumn launch.")
    expect(projects).to_have_text(SEEDED)


def test_a_denial_and_a_failure_are_told_as_they_happened(chat, projects):
    chat.say("Delete Mobile app")
    chat.deny()
    chat.expect("You denied that, so it did not run.")
    chat.say("Delete Moon base")
    chat.approve()
    chat.expect("That did not work. There is no project called “Moon base”.")
    chat.expect_calls(("delete_project", "denied"), ("delete_project", "error"))
    expect(projects).to_have_text(SEEDED)


def test_a_search_filters_the_page_as_the_search_box_does(chat, page, projects):
    chat.say("Search for offline")
    chat.expect("1 project matches “offline”")
    expect(projects).to_have_text(["Mobile app"])
    expect(page.get_by_label("Search projects")).to_have_value("offline")
    chat.say("find zebras")
    chat.expect("No projects match “zebras”.")


def test_billing_tools_follow_the_view(chat, page, projects):
    chat.say("Upgrade to the business plan")
    chat.approve()
    chat.expect("You are now on the Business plan, at $120 a month.")
    chat.say("Show my invoices")
    chat.expect("INV-1042")
    expect(projects.first).to_be_visible()
    names = page.evaluate("async () => (await document.modelContext.getTools()).map((tool) => tool.name)")
    assert "list_projects" in names
    assert not {"list_invoices", "change_plan"} & set(names)
