"""One call in the browser, from its start to its outcome."""

import asyncio
import contextlib

from pagehand.browser.cdp import CdpError
from pagehand.browser.discovery import form_handle
from pagehand.browser.frames import Frame, script_result, thrown_message
from pagehand.core.catalog import Tool
from pagehand.core.data import Json, as_content
from pagehand.core.errors import Refused
from pagehand.core.events import Outcome

_AWAIT_SUBMIT = """function () {
  const heard = (resolve) => (event) => event.target === this && resolve();
  return new Promise((resolve) => this.getRootNode().addEventListener("submit", heard(resolve), true));
}"""
_SUBMIT = """function () {
  const controls = [...this.getRootNode().querySelectorAll("input, select, textarea, button")]
    .filter((each) => each.form === this);
  const button = controls.find((each) => each.matches(":tool-submit-active"));
  if (!button) return "it is no longer waiting";
  const checked = !this.noValidate && !button.formNoValidate;
  const invalid = controls.filter((each) => checked && each.matches(":invalid"));
  if (invalid.length) return invalid.map((each) => `${each.name}: ${each.validationMessage}`).join(" ");
  if (button.matches(":disabled")) return "its submit button is disabled";
  button.click();
  return "";
}"""


class Invocation:
    def __init__(self, frame: Frame, tool: Tool) -> None:
        self.frame = frame
        self.tool = tool
        self.begun = False
        """The page has the call: a handler has started, or a form is filled."""
        self._connection = frame.connection
        self._document = frame.documents
        self._id = ""
        self._form = ""
        self._submit: asyncio.Future[Json] | None = None
        self._reply: asyncio.Future[Json] | None = None
        self._response: Json | None = None
        self._cancelled = False

    @property
    def submitted(self) -> bool:
        return self._submit is not None and self._submit.done() and not self._submit.exception()

    async def prepare(self) -> bool:
        """False if the tool's form has gone."""
        if self.tool.form:
            try:
                self._form = await form_handle(self.frame, self.tool.name)
            except CdpError:
                return False
            self._submit = self.frame.apply(self._form, _AWAIT_SUBMIT)
        return True

    async def run(self, arguments: Json, timeout: float) -> Outcome:
        """`timeout` is for a form's answer, and counts from its submission."""
        if self._cancelled:
            return Outcome("cancelled", "This call did not run. It was cancelled first.")
        self._connection.listeners.append(self._hear)
        self._reply = self.frame.send(
            "WebMCP.invokeTool", frameId=self.frame.native_id, toolName=self.tool.name, input=arguments
        )
        self._reply.add_done_callback(self._accepted)
        try:
            await asyncio.shield(self._reply)
            await self._connection.until(lambda: self._response or self._gone() or self.submitted)
            if self.submitted:  # If it navigates, the browser answers from the next document.
                await self._connection.until(lambda: self._response or self.frame.removed, timeout)
            return await self._outcome()
        except CdpError as error:
            return Outcome("unknown" if self._gone() else "error", f"The browser refused the call: {error}")
        finally:
            self._connection.listeners.remove(self._hear)
            self.cancel()

    def cancel(self) -> None:
        self._cancelled = True
        if self._id and not self._response:
            self.frame.send("WebMCP.cancelInvocation", invocationId=self._id)

    async def confirm(self) -> None:
        """Press the submit button of this call's form. Raises `Refused` if the page would not submit it."""
        if self.tool.form != "manual":
            raise Refused(f"{self.tool.name} is not a form that waits to be submitted.")
        if self._response or self.submitted:
            return
        with contextlib.suppress(CdpError):  # Its document went, which `run` reports.
            obstacle = script_result(await self.frame.apply(self._form, _SUBMIT))["value"]
            if obstacle and not self._response:
                raise Refused(f"The form cannot be submitted: {obstacle}")

    async def confirm_or_fail(self) -> None:
        """Like `confirm`, but what keeps the form from being submitted ends the call as its error."""
        try:
            await self.confirm()
        except Refused as error:
            self.cancel()
            self._response = {"status": "Error", "errorText": str(error)}
            self._connection.wake()

    def _accepted(self, reply: asyncio.Future[Json]) -> None:
        if not reply.exception():
            self._id = reply.result()["invocationId"]
            if self._cancelled:
                self.cancel()

    def _hear(self, event: str, params: Json, _session: str) -> None:
        if params.get("invocationId") == self._id:
            self.begun = True
            # After a navigation the browser answers for a handler that never did, or for a second time.
            if (
                event == "WebMCP.toolResponded"
                and not self._response
                and (self.submitted or not self._gone())
            ):
                self._response = params

    def _gone(self) -> bool:
        return self.frame.documents != self._document

    async def _outcome(self) -> Outcome:
        response = self._response or {}
        if response.get("status") == "Completed":
            output = response.get("output")
            failed = isinstance(output, dict) and output.get("isError") is True
            return Outcome("error" if failed else "ok", as_content(output))
        if self.tool.form and not self.submitted:
            with contextlib.suppress(
                CdpError
            ):  # Word of a submission can trail the rejection that it caused.
                await self.frame.apply(self._form, "function () {}")
        if self.submitted:
            return Outcome(
                "unknown",
                f"The form was submitted, but gave no answer. {response.get('errorText', '')}".strip(),
            )
        if response.get("status") == "Error":
            return Outcome(
                "error", response.get("errorText") or await self._thrown(response.get("exception", {}))
            )
        why = "It was cancelled" if response else "Its page or frame went away"
        if self.tool.form:
            return Outcome("cancelled", f"{why} before the form was submitted.")
        # A handler may ignore its signal, and the browser does not say whether this one did.
        return Outcome("cancelled" if response and self.tool.harmless else "unknown", f"{why} while it ran.")

    async def _thrown(self, thrown: Json) -> str:
        if thrown.get("className") == "Object" and "objectId" in thrown:
            with contextlib.suppress(CdpError):
                reply = await self.frame.apply(
                    thrown["objectId"], "function () { return JSON.stringify(this); }"
                )
                thrown = script_result(reply)
        return thrown_message(thrown)
