"""One journey on the Vanilla, React, Vue and Svelte apps, built against the packed widget."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from playwright.sync_api import expect

from pagehand import Assistant

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """Built in a copy, since packing rewrites widget/dist, which other tests may be reading."""
    copy = tmp_path_factory.mktemp("examples")
    for folder in ("widget", "playground/examples"):
        shutil.copytree(
            ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz")
        )
    (copy / "widget/node_modules").symlink_to(ROOT / "widget/node_modules")
    examples = copy / "playground/examples"
    # StrictMode runs effects twice only in React's development build.
    environment = os.environ | {"NODE_ENV": "development"}
    for script in ("setup", "build"):
        subprocess.run(["npm", "run", script], cwd=examples, env=environment, check=True)
    return examples


@pytest.mark.parametrize("name", ["vanilla", "react", "vue", "svelte"])
def test_the_journey(examples, name, serve_app, chat, page):
    app = FastAPI()
    assistant = Assistant(f"scripted:{examples}/common/script.yaml", anonymous=True)
    app.include_router(assistant.router, prefix="/pagehand")
    app.mount("/", StaticFiles(directory=examples / name / "dist", html=True))
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    chat.open(serve_app(app))
    items = page.locator("main > ul > li")

    # pack_item exists only once the app has reacted to add_item.
    chat.button("Add socks and pack them").click()
    chat.approve()
    chat.expect_calls(("add_item", "ok"), ("pack_item", "asking"))
    chat.approve()
    chat.expect("Packed socks.")
    expect(items.last.get_by_role("button")).to_have_text("Packed")

    chat.say("Add a piano")
    chat.deny()
    chat.expect("did not run")

    page.get_by_label("Item", exact=True).fill("map")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(items).to_contain_text(["passport", "socks", "map"])
    chat.say("What is on my list?")
    chat.expect("map: to pack")
    expect(items).to_have_count(3)
    chat.expect_calls(("add_item", "ok"), ("pack_item", "ok"), ("add_item", "denied"), ("list_items", "ok"))
    assert len(sockets) == 1
