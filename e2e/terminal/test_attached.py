"""A page that someone else has prepared."""

import asyncio
import signal
import subprocess

import pytest

from e2e.terminal.harness import COMMAND, PATIENCE
from pagehand.browser.connect import open_page
from pagehand.core.events import Call
from pagehand.core.local import LocalGate, allow_all
from pagehand.core.page import Order


@pytest.fixture
def attached(cli):
    async def run_on(page, command, *arguments, stdin=b""):
        target = ("-", "--target-id", page.frames.top.native_id)
        return await asyncio.to_thread(cli, command, *target, *arguments, stdin=stdin)

    return run_on


async def test_the_page_keeps_its_state_and_stays_open(attached, options, site):
    async with open_page(f"{site.url}/shop", options) as page:
        await page.evaluate_in_page("count = 40")
        assert (await attached(page, "call", "add", "--input", '{"by": 2}')).json["output"] == {"count": 42}
        assert await page.evaluate_in_page("count") == 42
    assert site.requests.count("/shop") == 1


async def test_tools_and_forms_that_frames_already_had_are_found(attached, options, site):
    async with open_page(f"{site.url}/frames", options) as page:
        forms = [tool for tool in (await attached(page, "list")).json if tool["form"] == "manual"]
        calls = [f'frame {form["frame"]}\ncall sign {{"who": "Ada"}}\nconfirm\n' for form in forms]
        ran = await attached(page, "shell", stdin="".join(calls))
    assert sorted(output["at"] for _, output in ran.calls) == ["?far", "?near"]


def test_an_unknown_target_lists_the_open_pages(cli):
    ran = cli("list", "-", "--target-id", "nope")
    assert ran.code == 3
    assert "There is no page 'nope'. Choose a page with --target-id: " in ran.err


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
async def test_an_interrupted_call_is_cancelled_in_the_page(options, site, how):
    async with open_page(f"{site.url}/shop", options) as page:
        attach = ["--cdp-endpoint", options.cdp_endpoint, "--target-id", page.frames.top.native_id]
        command = await asyncio.create_subprocess_exec(*COMMAND, "call", "-", "slow", *attach)
        assert await asyncio.to_thread(site.told) == "started"
        command.send_signal(how)
        assert (await command.wait(), await asyncio.to_thread(site.told)) == (130, "aborted")


async def test_an_idle_shell_reports_changes_and_ends_with_its_page(options, site):
    async with open_page(f"{site.url}/shop", options) as page:
        attach = ["--cdp-endpoint", options.cdp_endpoint, "--target-id", page.frames.top.native_id]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        shell = await asyncio.create_subprocess_exec(*COMMAND, "shell", "-", *attach, **pipes)
        shell.stdin.write(b"schema count\n")
        await shell.stdout.readline()
        await page.evaluate_in_page("tool('fresh', never)")
        assert await shell.stderr.readline() == b"Added: fresh\n"
    assert (await shell.stderr.read(), await shell.wait()) == (b"Error: The page was closed.\n", 3)
    shell.stdin.close()


async def test_an_order_for_an_earlier_revision_starts_nothing(options, site):
    async with open_page(f"{site.url}/shop", options) as page:
        before = page.catalog.revision
        await page.evaluate_in_page("tool('fresh', never)")
        order = Order(call="1", name="add", frame="", arguments={"by": 1}, revision=before, basis="approval")
        assert (await page.run(order), await page.evaluate_in_page("count")) == (None, 0)


async def test_a_change_of_address_under_an_open_card_makes_the_call_stale(options, site):
    async with open_page(f"{site.url}/shop", options) as page:

        async def approve_after_moving(card, arguments):
            await page.evaluate_in_page("history.pushState(null, '', '?account=2')")
            return True

        result = await LocalGate(page, page.limits, approve=approve_after_moving).call(
            Call(name="add", arguments={"by": 1})
        )
        assert (result.status, await page.evaluate_in_page("count")) == ("stale", 0)


async def test_password_fields_are_withheld_unless_a_person_is_calling(options, site):
    call = Call(name="login", arguments={"secret": "hunter2"})
    async with open_page(f"{site.url}/forms", options) as page:
        login = await page.find_tool("login", None, PATIENCE)
        assert (login.withheld, list(login.schema["properties"])) == (("secret",), ["user"])
        assert "only the visitor" in (await LocalGate(page, page.limits, policy=allow_all).call(call)).content
    async with open_page(f"{site.url}/forms", options, withhold=False) as page:
        assert list((await page.find_tool("login", None, PATIENCE)).schema["properties"]) == [
            "user",
            "secret",
        ]
