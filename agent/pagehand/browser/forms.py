"""Manual forms on a CDP page, where nobody is at the page to submit them."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from pagehand.browser.page import CdpPage
from pagehand.core.catalog import Tool
from pagehand.core.errors import PageLost
from pagehand.core.events import Event, Result, Sent


class FormSubmitter:
    """Hears a conversation's events, and submits or cancels each manual form once it is filled."""

    def __init__(self, page: CdpPage, may_submit: Callable[[Tool], Awaitable[bool]] | None = None) -> None:
        """Without `may_submit`, the approval of a call covers the submission of its form."""
        self._page = page
        self._may_submit = may_submit
        self._watching: dict[str, asyncio.Task[None]] = {}

    def hear(self, event: Event) -> None:
        if isinstance(event, Sent | Result) and (task := self._watching.pop(event.call, None)):
            task.cancel()
        if isinstance(event, Sent) and event.deadline is None:
            self._watching[event.call] = asyncio.create_task(self._submit(event.call))

    async def _submit(self, call: str) -> None:
        with contextlib.suppress(PageLost):  # The gate reports it.
            if invocation := await self._page.begun(call, self._watching[call]):
                if not self._may_submit or await self._may_submit(invocation.tool):
                    await invocation.confirm_or_fail()
                else:
                    invocation.cancel()
