"""A page's frames, in whichever process they are, kept current from the browser's events."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pagehand.browser.cdp import CdpError, Connection, ScriptError
from pagehand.core.catalog import Tool
from pagehand.core.data import Json
from pagehand.core.errors import PagehandError, Refused

MAIN = "main"
"""What people call the top frame, whose id is empty."""


def thrown_message(thrown: Json) -> str:
    """The text of a thrown value, without its stack."""
    return str(thrown.get("description", thrown.get("value", "undefined"))).split("\n    at ")[0]


def script_result(reply: Json) -> Json:
    if details := reply.get("exceptionDetails"):
        raise ScriptError(thrown_message(details["exception"]))
    result: Json = reply["result"]
    return result


@dataclass(eq=False)
class Frame:
    """Our scripts run in an isolated world, which the page can neither see nor tamper with."""

    connection: Connection
    session: str
    native_id: str
    id: str
    """Empty for the top frame. `2.1` is the first frame made by the second, which holds from run to run.
    A frame that was there before we were has the browser's id, which holds as long as the frame does."""
    parent: "Frame | None" = None
    url: str = ""
    name: str = ""
    origin: str = ""
    children_made: int = 0
    documents: int = 0
    """Raised whenever the frame loses its document."""
    removed: bool = False
    announced: dict[str, int | None] = field(default_factory=dict)
    """The tools that the browser has told us of, each with its form's node."""
    tools: list[Tool] = field(default_factory=list)

    def send(self, method: str, /, **params: Any) -> asyncio.Future[Json]:
        return self.connection.send(method, self.session, **params)

    async def world(self) -> int:
        reply = await self.send("Page.createIsolatedWorld", frameId=self.native_id, worldName="pagehand")
        return int(reply["executionContextId"])

    async def evaluate(self, function: str, *arguments: object) -> Any:
        reply = await self._call(
            function, arguments, executionContextId=await self.world(), returnByValue=True
        )
        return script_result(reply).get("value")

    async def element(self, function: str, *arguments: object) -> str:
        """A handle on what `function` returns."""
        reply = await self._call(function, arguments, executionContextId=await self.world())
        if handle := script_result(reply).get("objectId"):
            return str(handle)
        raise CdpError("The element has gone.")

    def apply(self, handle: str, function: str, *arguments: object) -> asyncio.Future[Json]:
        """Call `function` with the handle's object as `this`. Read the reply with `script_result`."""
        return self._call(function, arguments, objectId=handle, returnByValue=True)

    def _call(self, function: str, arguments: tuple[object, ...], **where: object) -> asyncio.Future[Json]:
        values = [{"value": each} for each in arguments]
        return self.send(
            "Runtime.callFunctionOn",
            functionDeclaration=function,
            arguments=values,
            awaitPromise=True,
            **where,
        )


class Frames:
    def __init__(self, top: Frame, on_change: Callable[[], None]) -> None:
        self.top = top
        self.all = {top.native_id: top}
        self.unread: set[Frame] = set()
        """Frames whose `tools` are out of date."""
        self._connection = top.connection
        self._on_change = on_change
        self._joining: set[asyncio.Task[None]] = set()
        self._connection.listeners.append(self._hear)

    @property
    def complete(self) -> bool:
        return not self._joining

    def find(self, wanted: str) -> Frame | None:
        """The frame that a person means by `main`, by an id, or by a name that only one frame has."""
        by_id = [frame for frame in self.all.values() if wanted in (frame.id or MAIN, frame.native_id)]
        found = by_id or [frame for frame in self.all.values() if frame.name == wanted]
        if len(found) > 1:
            raise Refused(f"Several frames are named {wanted!r}. Choose an id: {describe(found)}")
        return found[0] if found else None

    def of(self, tool: Tool) -> Frame | None:
        return self.find(tool.frame or MAIN)

    async def join(self, root: Frame) -> None:
        """Listen to the process whose top frame is `root`."""
        root.send("Page.enable")
        tree = root.send("Page.getFrameTree")
        enabled = root.send("WebMCP.enable")
        attached = root.send(
            "Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True
        )
        root.send("Runtime.runIfWaitingForDebugger")
        self._take((await tree)["frameTree"], root)
        await attached
        with contextlib.suppress(CdpError):  # A browser without WebMCP is reported by those who need it.
            await enabled

    def _take(self, tree: Json, frame: Frame) -> None:
        self._locate(frame, tree["frame"])
        for branch in tree.get("childFrames", []):
            child = self._child(frame, branch["frame"]["id"], frame.session, numbered=False)
            self.unread.add(child)  # The browser announces no tool that a child frame already had.
            self._take(branch, child)
        self._on_change()

    def _locate(self, frame: Frame, record: Json) -> None:
        frame.url = record["url"] + record.get("urlFragment", "")
        frame.name = record.get("name", "")
        frame.origin = record["securityOrigin"]

    def _child(self, parent: Frame, native_id: str, session: str, *, numbered: bool) -> Frame:
        if native_id not in self.all:
            parent.children_made += numbered
            number = f"{parent.id}.{parent.children_made}".lstrip(".")
            self.all[native_id] = Frame(
                self._connection, session, native_id, number if numbered else native_id, parent
            )
        self.all[native_id].session = session
        return self.all[native_id]

    def _unload(self, frame: Frame) -> None:
        """The browser reports no removal of tools when their document goes."""
        for child in [each for each in self.all.values() if each.parent is frame]:
            self._remove(child)
        had_tools = frame.tools or frame.announced or frame is self.top
        frame.announced, frame.tools, frame.children_made = {}, [], 0
        frame.documents += 1
        if had_tools:
            self._on_change()

    def _remove(self, frame: Frame) -> None:
        self._unload(frame)
        self.unread.discard(frame)
        frame.removed = True
        del self.all[frame.native_id]

    def _join_soon(self, root: Frame) -> None:
        async def join() -> None:
            try:
                await self.join(root)
            except PagehandError:
                pass  # The frame went again, which its own events report.
            finally:
                self._joining.discard(task)
                self._connection.wake()

        self._joining.add(task := asyncio.create_task(join()))

    def _hear(self, event: str, params: Json, session: str) -> None:
        frame = self.all.get(params.get("frameId", ""))
        match event:
            case "Page.frameAttached" if parent := self.all.get(params["parentFrameId"]):
                if not frame:
                    self._child(parent, params["frameId"], session, numbered=True)
            case "Page.frameNavigated" if frame := self.all.get(params["frame"]["id"]):
                frame.session = session
                self._unload(frame)
                self._locate(frame, params["frame"])
                if params.get("type") == "BackForwardCacheRestore":
                    self.unread.add(frame)
                    self._join_soon(frame)
            case "Page.navigatedWithinDocument" if frame:
                frame.url = params["url"]
                if frame.tools or frame is self.top:
                    self._on_change()
            case "Page.frameDetached" if frame and params["reason"] == "remove":
                self._remove(frame)
            case "Target.attachedToTarget" if session:
                self._attached(params["targetInfo"], params["sessionId"], params["waitingForDebugger"])
            case "Target.detachedFromTarget" if frame := self.all.get(params.get("targetId", "")):
                if frame.parent and frame.session == params["sessionId"]:
                    frame.session = frame.parent.session
                    self._unload(frame)
            case "WebMCP.toolsAdded" | "WebMCP.toolsRemoved":
                self._announce(params["tools"], added=event == "WebMCP.toolsAdded")

    def _attached(self, target: Json, session: str, is_new: bool) -> None:
        if target["type"] != "iframe":
            self._connection.send("Runtime.runIfWaitingForDebugger", session)
            return
        parent = self.all.get(target.get("parentFrameId", ""), self.top)
        self._join_soon(self._child(parent, target["targetId"], session, numbered=is_new))

    def _announce(self, records: list[Json], *, added: bool) -> None:
        for record in records:
            if frame := self.all.get(record["frameId"]):
                self.unread.add(frame)
                if added:
                    frame.announced[record["name"]] = record.get("backendNodeId")
                else:
                    frame.announced.pop(record["name"], None)
        self._on_change()


def describe(frames: list[Frame]) -> str:
    """Frames as choices for a person."""
    return ", ".join(
        f"{each.id or MAIN} ({' '.join(filter(None, [each.name, each.url]))})" for each in frames
    )
