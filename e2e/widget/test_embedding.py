"""The element's interface for the host's own code, and the npm package."""

import json
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from e2e.widget.stage import WIDGET, ask, finish, reply
from pagehand.core.events import Located

CONSUMER = """import "pagehand";
import { Chat } from "pagehand/client";

document.querySelector("pagehand-chat")?.send("Hi") satisfies Promise<void> | undefined;
document.addEventListener("pagehand-result", (event) => event.detail.name satisfies string);
new Chat({ endpoint: "" }).state.busy satisfies boolean;
"""
JSX = """<pagehand-chat inline token={() => "t"} onpagehand-answer={({ detail }) => detail.text} />;
// @ts-expect-error
<pagehand-chat strings={{ nonsense: "" }} />;
"""


def test_methods_drive_the_widget_and_events_tell_what_happened(chat, page, stage, model):
    page.goto(stage.page())
    page.evaluate("""told = [];
      for (const name of ["open", "close", "message", "card", "result", "answer", "end"])
      document.addEventListener(`pagehand-${name}`, ({detail}) =>
        told.push([name, detail?.text ?? detail?.state ?? detail?.reason]))""")
    page.evaluate("widget.send('Delete it')")
    model.call("delete_project")
    chat.approve()
    finish(chat, model)
    page.evaluate("widget.close()")
    assert page.evaluate("told") == [
        ["open", None],
        ["message", "Delete it"],
        ["card", "asking"],
        ["result", "ok"],
        ["answer", "Finished."],
        ["end", "done"],
        ["close", None],
    ]
    page.evaluate("widget.open()")
    expect(chat.composer).to_be_focused()


def test_properties_set_before_the_script_loads_count(chat, page, stage, model):
    element = """<pagehand-chat id=early></pagehand-chat><script>Object.assign(early,
      {strings: {open: "Öffnen", title: "Hilfe"}, context: () => ({view: "billing"})})</script>"""
    page.goto(stage.page(element=element))
    chat.button("Öffnen").click()
    expect(page.get_by_role("dialog", name="Hilfe")).to_be_visible()
    reply(chat, model, "Hallo")
    [located] = [event for event in model.prompts[0].history if isinstance(event, Located)]
    assert json.loads(located.context.state) == {"view": "billing"}


def test_setting_the_token_shows_nothing_of_the_earlier_visitor(opened, page, model):
    page.evaluate("widget.token = async () => 'ana'; widget.checkVisitor()")
    opened.expect_idle()
    reply(opened, model, "For Ana alone")
    page.evaluate("widget.token = 'bo'")
    opened.expect("How can I help?")
    assert "Ana" not in page.evaluate("widget.shadowRoot.textContent")


@pytest.mark.parametrize("connected", [False, True])
def test_a_token_set_while_a_ticket_is_on_its_way_counts(chat, page, stage, connected):
    page.goto(stage.page())
    if connected:
        chat.open()
        chat.expect_idle()
    with page.expect_request(lambda request: request.headers.get("authorization") == "Bearer later"):
        page.evaluate("""() => {
          widget.token = async () => {
            await null;
            widget.token = "later";
            return "earlier";
          };
          widget.open();
        }""")
    chat.expect_idle()


def test_every_string_can_be_replaced(opened, page, model):
    names = re.findall(r'^  "?([\w-]+)"?: ', (WIDGET / "src/ui/strings.ts").read_text(), re.MULTILINE)
    reply(opened, model, "1")
    opened.say("2")
    model.call("broken")
    model.call("delete_project")
    opened.button("Approve").wait_for()
    page.evaluate("strings => { widget.strings = strings }", dict.fromkeys(names, "§"))
    snapshot = opened.widget.locator("[part=panel]").aria_snapshot()
    words = re.sub(r"- '?\w+|\[.*?\]", "", snapshot)  # Roles and states are not the widget's words.
    for own in ["Tell me", "Sync calendar", "Delete project", "Deletes a project and all of its tasks"]:
        words = words.replace(own, "")
    assert re.findall("[A-Za-z]+", words) == []


def test_variables_and_parts_theme_it(chat, page, stage):
    style = """<style>pagehand-chat { --pagehand-accent: rgb(0, 90, 60); color-scheme: dark }
      pagehand-chat::part(title) { font-style: italic }</style>"""
    chat.open(stage.page(head=style))
    expect(chat.log.locator("svg")).to_have_css("color", "rgb(0, 90, 60)")
    expect(page.get_by_role("dialog")).to_have_css("background-color", "rgb(27, 27, 34)")
    expect(chat.widget.get_by_role("heading")).to_have_css("font-style", "italic")


def test_inline_it_fills_its_box_with_no_launcher(chat, page, stage, model):
    page.goto(
        stage.page(element='<pagehand-chat inline style="width: 500px; height: 400px"></pagehand-chat>')
    )
    reply(chat, model, "Inline")
    chat.composer.press("Escape")
    assert page.get_by_role("region", name="Assistant").bounding_box() == chat.widget.bounding_box()
    expect(chat.button("Open assistant")).to_be_hidden()


def test_hooks_draw_a_card_and_a_result_in_the_hosts_styles(chat, page, stage, model):
    chat.open(stage.page(head="<style>output { color: rgb(1, 2, 3) }</style>"))
    page.evaluate("""() => {
      const output = (textContent) => Object.assign(document.createElement("output"), {textContent});
      widget.renderCard = (call) => output(`Really ${call.arguments.id}?`);
      widget.renderResult = (call) => output(`Gone: ${call.result}`);
    }""")
    ask(chat, model, "delete_project", id=7)
    expect(page.get_by_text("Really 7?")).to_be_visible()
    chat.approve()
    expect(page.locator("output")).to_have_text(['Gone: {"done":true}'])
    expect(page.locator("output")).to_have_css("color", "rgb(1, 2, 3)")
    chat.button("New chat").click()
    expect(page.locator("output")).to_have_count(0)


@pytest.fixture(scope="module")
def consumer(tmp_path_factory):
    """A project with the packed widget installed. It is packed from a copy, as other tests pack it too."""
    folder = tmp_path_factory.mktemp("consumer")
    source = shutil.copytree(WIDGET, folder / "source", ignore=shutil.ignore_patterns("node_modules", "dist"))
    (source / "node_modules").symlink_to(WIDGET / "node_modules")
    subprocess.run(["npm", "pack", "--silent"], cwd=source, check=True)
    (folder / "package.json").write_text('{"type": "module"}')
    subprocess.run(
        ["npm", "install", "--offline", "--no-audit", *source.glob("*.tgz")], cwd=folder, check=True
    )
    return folder


def test_the_package_imports_in_plain_node(consumer):
    script = 'import {PagehandChat as a} from "pagehand"; import {Chat as b} from "pagehand/client";'
    command = ["node", "--input-type=module", "-e", f"{script} console.log(typeof a, typeof b)"]
    assert subprocess.check_output(command, cwd=consumer, text=True) == "function function\n"


def test_the_packages_types_check_without_react_and_with_it(consumer):
    tsc = [
        WIDGET / "node_modules/.bin/tsc",
        "--noEmit",
        "--strict",
        "--module",
        "nodenext",
        "--jsx",
        "react-jsx",
    ]
    (consumer / "plain.ts").write_text(CONSUMER)
    subprocess.run([*tsc, "plain.ts"], cwd=consumer, check=True)
    (consumer / "node_modules/@types").symlink_to(WIDGET / "node_modules/@types")
    (consumer / "react.tsx").write_text(CONSUMER + JSX)
    subprocess.run([*tsc, "react.tsx"], cwd=consumer, check=True)


def test_the_manuals_headless_client_runs_a_turn(consumer, page, stage, model):
    for path in (consumer / "node_modules/pagehand/dist").glob("*.js"):
        stage.add(path.name, path.read_text(), "text/javascript")
    manual = (WIDGET.parent / "docs/widget.md").read_text()
    [example] = re.findall(r'```js\n(import \{ Chat \} from "pagehand/client".*?)```', manual, re.DOTALL)
    scripts = f"""<script type=importmap>{{"imports": {{"pagehand/client": "/client.js"}}}}</script>
      <script type=module>{example}</script>"""
    page.on("dialog", lambda dialog: dialog.accept())
    model.call("create_project", name="Apollo")
    model.answer("Created.")
    page.goto(stage.page("<output></output>", element=scripts))
    expect(page.locator("output")).to_contain_text("Create project: ok Created.")
