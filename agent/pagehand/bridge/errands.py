"""A client's call on its way to a tab. The gate is with the tab's connection, on whichever worker."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import msgspec

from pagehand.bridge.tabs import Tab, Tabs
from pagehand.core.conversation import Conversation
from pagehand.core.data import Data, Json, new_id
from pagehand.core.errors import Conflict, StoreError
from pagehand.core.events import Call, Event, Result, Status, Step
from pagehand.core.gate import UNKNOWN
from pagehand.store import Store

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.25
"""How often a call that has no result yet looks where its tab is."""


class Request(Data, frozen=True, kw_only=True, tag=True):
    """Sent to each of the tab's connections in turn. The call's conversation keeps it from running twice."""

    call: str
    reply_to: str
    token: str
    """The client token's id."""
    client: str
    """The client's name, for the card."""
    name: str
    """As the client knows the tool."""
    arguments: Json
    withdrawn: str = ""
    """Why the call is no longer wanted."""

    def step(self, call: Call) -> Step:
        """In the audit trail, the client stands where a model would."""
        return Step(calls=(call,), model=f"mcp:{self.token}:{self.client}")


class Dismissal(Data, frozen=True, tag=True):
    """Tells a tab's connection to end."""

    cause: Literal["elsewhere", "unpaired"]


class Waiting(Data, frozen=True, tag=True):
    person: bool


class Answer(Data, frozen=True, tag=True):
    status: Status
    content: str
    untrusted: bool = False


def conversation_id(call: str) -> str:
    """The colon keeps it out of the ids that a widget can name."""
    return f"mcp:{call}"


def answer_in(conversation: Conversation) -> Answer:
    result = conversation.history[-1]
    assert isinstance(result, Result)
    untrusted = any(isinstance(step, Step) and step.calls[0].untrusted for step in conversation.history)
    return Answer(result.status, result.content, untrusted)


_replies: msgspec.json.Decoder[Waiting | Answer] = msgspec.json.Decoder(Waiting | Answer)
_CLOSED = "The tab was closed or disconnected."


class Errand:
    answer: Answer

    def __init__(
        self, store: Store, tabs: Tabs, tab: Tab, token: str, client: str, name: str, arguments: Json
    ) -> None:
        self._store = store
        self._tabs = tabs
        self._tab = tab
        self._news: asyncio.Queue[Waiting | Answer] = asyncio.Queue()
        address = store.mail.listen(lambda body: self._news.put_nowait(_replies.decode(body)))
        self._request = Request(
            call=new_id(), reply_to=address, token=token, client=client, name=name, arguments=arguments
        )
        self.waits_for_person = False
        self.waits_for_tab = True

    def withdraw(self, why: str) -> None:
        if not self._request.withdrawn:
            self._request = msgspec.structs.replace(self._request, withdrawn=why)
            self._news.put_nowait(Waiting(False))

    async def run(self) -> None:
        """Set `answer`. It goes on after its client has left, so that every call gets a result."""
        try:
            self.answer = await self._follow() or await self._close()
        except StoreError as error:
            logger.error("%s", error)
            self.answer = Answer("unknown", f"The bridge's store failed. {UNKNOWN}")
        finally:
            self._store.mail.forget(self._request.reply_to)

    async def _follow(self) -> Answer | None:
        tab: Tab | None = self._tab
        told = None
        while tab and tab.pairing == self._tab.pairing and (self.waits_for_tab or not tab.left):
            if not tab.left and told != (tab.address, self._request.withdrawn):
                told = tab.address, self._request.withdrawn
                await self._store.mail.send(tab.address, msgspec.json.encode(self._request))
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_SECONDS):
                    news = await self._news.get()
                if isinstance(news, Answer):
                    return news
                self.waits_for_person = news.person
            tab = await self._tabs.find(tab.label)
        return None

    async def _close(self) -> Answer:
        """Give the result that the tab's connection no longer can."""
        request, visitor = self._request, self._tab.visitor
        call, why = request.call, request.withdrawn or _CLOSED
        name = conversation_id(call)

        async def record(seq: int, events: Sequence[Event]) -> None:
            await self._store.append(name, visitor, seq, events)

        while True:
            conversation = Conversation(record, await self._store.load(name, visitor), name)
            state = conversation.open_calls.get(call)
            result = Result(call=call, status="cancelled", content=f"This call did not run. {why}")
            with suppress(Conflict):
                if not conversation.length:  # Recorded, so that a request still on its way cannot start.
                    await conversation.append(
                        request.step(Call(id=call, name=request.name, arguments=request.arguments)), result
                    )
                elif state:
                    unknown = Result(call=call, status="unknown", content=f"{why} {UNKNOWN}")
                    await conversation.append(unknown if state.sent else result)
                return answer_in(conversation)
